import { join } from "node:path";
import { expect, test } from "vitest";
import { fakeServer, freePort, scratchFolder, startProgram, untilServing } from "../support/servers.js";
import { createWorld, post, SECRET } from "../support/world.js";

async function startAlertmanager(world, hookUrl) {
  const folder = scratchFolder();
  const address = `127.0.0.1:${await freePort()}`;
  const hook = { url: hookUrl, http_config: { authorization: { credentials: SECRET } } };
  // YAML includes JSON.
  const config = world.write(join(folder, "alertmanager.yml"), {
    route: { receiver: "autoloop", group_wait: "0s", group_interval: "1s", repeat_interval: "1s" },
    receivers: [{ name: "autoloop", webhook_configs: [hook] }],
  });
  startProgram("prometheus-alertmanager", [
    `--config.file=${config}`,
    `--storage.path=${folder}`,
    `--web.listen-address=${address}`,
    "--cluster.listen-address=",
  ]);
  await untilServing(`http://${address}/-/ready`);
  return async (...alerts) => {
    const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(alerts) };
    expect((await fetch(`http://${address}/api/v2/alerts`, init)).status).toBe(200);
  };
}

test("an alert that fires, repeats and resolves makes one task and withdraws its card, and a re-fire is new", async () => {
  const world = createWorld();
  world.rules(
    world.script(({ events }) => ({ ask: { title: `${events[0].data.annotations.summary}. Clean up?` } })),
    { when: { source: "alerts", types: ["alert.firing"], where: { "labels.severity": "critical" } } },
    { sources: { alerts: { use: "alertmanager", token: SECRET } } },
  );
  const server = await world.serve();
  // A duplicate leaves no trace in the log, so the replies are watched on their way back.
  const receipts = [];
  const relay = await fakeServer(async ({ headers: { authorization, "content-type": type }, text }) => {
    const headers = { authorization, "content-type": type };
    const { status, body } = await post(`${server.url}/hooks/alerts`, { headers, body: text });
    receipts.push(...body.events);
    return [status, body];
  });
  const report = await startAlertmanager(world, relay.url);
  const full = {
    labels: { alertname: "DiskFull", severity: "critical" },
    annotations: { summary: "The disk is full" },
  };

  await report(full, { labels: { alertname: "Slow", severity: "info" } });
  await expect.poll(() => server.output).toContain("t1 awaits c1");
  await expect.poll(() => receipts.filter(({ duplicate }) => duplicate).length).toBeGreaterThanOrEqual(4);
  expect(await world.json("events")).toHaveLength(2);

  await report({ ...full, endsAt: new Date().toISOString() });
  await expect.poll(() => server.output).toContain("t1 ended as stopped");
  const subject = expect.stringMatching(/^DiskFull [\da-f]{16}$/);
  expect(await world.json("tasks")).toMatchObject([{ subject, reason: "its subject was closed" }]);
  expect(await world.json("cards", "--all")).toMatchObject([
    { title: "The disk is full. Clean up?", state: "withdrawn" },
  ]);
  expect(await world.json("rounds")).toHaveLength(1);

  await report(full);
  await expect.poll(() => server.output).toContain("t2 awaits c2");
  const [second, first] = await world.json("tasks");
  expect(second.subject).toBe(first.subject);
});
