import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, createWorld, post } from "../support/world.js";

test("on a disk that really fills, the cause is named, nothing is acknowledged and lost, and it recovers", async () => {
  const world = createWorld();
  const rules = world.write(join(world.userHome, "rules.json"), {
    sources: { app: { use: "webhook", token: "token" } },
  });
  // A 4 MB file system that exists only for this process, which frees its ballast when told to.
  const script = `cp "$1" "$AUTOLOOP_HOME"; head -c 2000000 /dev/zero > "$AUTOLOOP_HOME/ballast"
    node "$2" serve --listen 0 & read _; rm "$AUTOLOOP_HOME/ballast"; echo freed; read _; kill -9 $!; node "$2" events --json`;
  const mount = ["--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", world.home];
  const child = execa("bwrap", [...mount, "sh", "-c", script, "sh", rules, CLI], { env: world.env, extendEnv: false });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output).toContain("listening on");

  const url = `${/listening on (\S+)/.exec(output)[1]}/hooks/app`;
  const send = () => post(url, { headers: { authorization: "Bearer token" }, body: "x".repeat(200_000) });
  const replies = [];
  for (let count = 0; count < 15; count += 1) replies.push(await send());
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([202, 503]));
  await expect.poll(() => output).toMatch(/The disk that holds .* is full/);

  child.stdin.write("\n");
  await expect.poll(() => output).toContain("freed");
  replies.push(await send());
  expect(replies.at(-1).status).toBe(202);
  child.stdin.end("\n");
  const stored = JSON.parse((await child).stdout.split("\n").at(-1)).map(({ id }) => id);
  expect(stored.toReversed()).toEqual(
    replies.filter(({ status }) => status === 202).map(({ body }) => body.events[0].id),
  );
});
