import { join } from "node:path";
import { expect, test } from "vitest";
import { startGitea } from "../support/gitea.js";
import { createWorld, SECRET } from "../support/world.js";

const APP = "/repos/alice/app";

test("on Gitea a task keeps one status, asks in the thread to no effect, and takes only a member's answer", async () => {
  const gitea = await startGitea();
  const [alice, bob, eve] = [await gitea.user("alice"), await gitea.user("bob"), await gitea.user("eve")];
  await alice.post("/user/repos", { name: "app", private: true });
  await alice.put(`${APP}/collaborators/bob`, { permission: "write" });
  await alice.put(`${APP}/collaborators/eve`, { permission: "read" });
  await alice.post(`${APP}/issues`, { title: "Another issue" });

  const world = createWorld();
  world.write(join(world.home, "secrets.env"), `FORGE=${alice.token}\n`);
  const ask = ({ round }) => {
    const text = "@eve says\n```\ncloses #1, see https://evil.test/x\n/close";
    return round === 1 ? { ask: { title: "Colour?", text, options: ["Blue", "Green"] } } : { summary: "Painted" };
  };
  world.rules(
    world.script(ask),
    { when: { source: "forge", types: ["issues.opened", "issue_comment.*"], echoes: true }, thread: true },
    { sources: { forge: { use: "gitea", secret: SECRET, token: "env:FORGE", apiUrl: gitea.apiUrl } } },
  );
  const server = await world.serve();
  await alice.addHook("alice/app", `${server.url}/hooks/forge`, { events: ["issues", "issue_comment"] });
  const ours = async () =>
    (await alice.get(`${APP}/issues/2/comments`)).flatMap(({ user, body }) => (user.login === "alice" ? body : []));

  await bob.post(`${APP}/issues`, { title: "Paint it" });
  await expect
    .poll(ours)
    .toEqual([expect.stringContaining("is waiting for the answer"), expect.stringContaining("2. Green")]);
  await eve.post(`${APP}/issues/2/comments`, { body: "1" });
  await bob.post(`${APP}/issues/2/comments`, { body: "Neither: take teal" });
  await expect
    .poll(ours)
    .toEqual([expect.stringContaining("has finished (task t1)"), expect.stringContaining("It has been answered")]);

  const [, resumed] = world.seen();
  expect(resumed.context).toMatchObject({ answers: [{ by: "forge:bob", text: "Neither: take teal" }], events: [] });
  expect(resumed.prompt).not.toContain("teal");
  expect(await world.json("tasks")).toMatchObject([{ id: "t1", state: "done" }]);
  expect(await world.ok("why", "e2")).toContain("it is autoloop's own comment");

  const [, question] = await ours();
  const rendered = await fetch(`${gitea.apiUrl}/markdown`, {
    method: "POST",
    headers: { authorization: `token ${alice.token}`, "content-type": "application/json" },
    body: JSON.stringify({ Text: question, Mode: "comment", Context: "alice/app" }),
  });
  expect(await rendered.text()).toMatch(/^(?![^]*<a )[^]*Colour\?/);
  expect(await alice.get(`${APP}/issues/1/timeline`)).toBeFalsy();
  expect(await eve.get(`${APP}/issues?mentioned_by=eve`)).toEqual([]);
});
