// The files beside the log, garbled.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AccessTokens } from "../../src/http/access-tokens.js";
import { Signer } from "../../src/hub/machine/signer.js";
import { open } from "../../src/index.js";
import { collectAction, collectRound } from "../../src/runner/client.js";
import { RunFolder } from "../../src/runner/run-folder.js";
import { tryLock } from "../../src/store/lock.js";
import { Home } from "../../src/system/home.js";
import { MetadataFile } from "../../src/workspace/metadata.js";
import { seed } from "../support/campaign.js";
import { diceFor } from "../support/dice.js";
import { createWorld } from "../support/world.js";

const GARBAGE = ["", '{"kind":"rep', "null", "7", Buffer.alloc(300), diceFor(seed, "garbage").bytes(300)];

function newHome() {
  const home = new Home(createWorld().home);
  home.create();
  return home;
}

const namedAsDamaged = (name) =>
  expect.objectContaining({
    kind: "storage",
    message: expect.stringMatching(`${name} is damaged\\. .*(Delete|Restore)`),
  });

test("a garbled result stops no command: its round is lost, and tried again", async () => {
  const world = createWorld();
  world.rules({ use: "command", command: "until [ -e go ]; do : >began; sleep 0.05; done" });
  const emitting = world.cli(["emit", "poke"]);
  await expect.poll(() => readdirSync(world.project)).toContain("began");
  emitting.kill("SIGKILL");
  world.write(join(world.project, "go"), "");
  await expect.poll(() => world.processes()).toEqual([]);
  const [folder] = readdirSync(join(world.home, "rounds"));
  writeFileSync(join(world.home, "rounds", folder, "result.json"), '{"kind":"rep');
  expect(await world.json("tasks")).toMatchObject([{ state: "sleeping", reason: "waits for retry 1" }]);
});

test("with a garbled result and note, a round is lost and an action's outcome unknown", () => {
  const folder = new RunFolder(newHome().root);
  for (const garbage of GARBAGE) {
    for (const name of ["result.json", "note.json"]) writeFileSync(join(folder.path, name), garbage);
    expect([collectRound(folder), collectAction(folder).kind]).toEqual([{ kind: "lost" }, "unknown"]);
  }
});

test("a garbled pass lets nobody in, and keeps nobody else out", () => {
  const home = newHome();
  const tokens = new AccessTokens(home, Date.now);
  for (const garbage of GARBAGE) {
    const { secret } = tokens.issue("api");
    for (const name of readdirSync(home.path("passes"))) writeFileSync(home.path("passes", name), garbage);
    expect([tokens.find(secret), tokens.find(tokens.issue("api").secret)?.kind, tokens.revokeAll()]).toEqual([
      undefined,
      "api",
      1,
    ]);
  }
});

test("a garbled signing key, which anyone might guess, signs nothing", () => {
  const home = newHome();
  for (const garbage of GARBAGE) {
    writeFileSync(home.path("signing.key"), garbage);
    expect(() => new Signer(home).verify("signature", "link")).toThrow(namedAsDamaged("signing.key"));
  }
});

test("a task's garbled memory, which its approvals rest on, is named", () => {
  const home = newHome();
  for (const garbage of GARBAGE) {
    writeFileSync(home.path("memory.json"), garbage);
    expect(() => new MetadataFile(home.root)).toThrow(namedAsDamaged("memory.json"));
  }
});

test("a garbled lock is named", () => {
  const home = newHome();
  tryLock(home, "job").release();
  const [name] = readdirSync(home.path("locks"));
  writeFileSync(home.path("locks", name), GARBAGE.at(-1));
  expect(() => tryLock(home, "job")).toThrow(namedAsDamaged(name));
});

test("garbled inline values are named, and the advice mends them", async () => {
  const world = createWorld();
  const writeRules = (comment) =>
    world.write(
      join(world.home, "rules.json"),
      `${comment}{"sources": {"app": {"use": "webhook", "token": "an-inline-token"}}}`,
    );
  const emit = async () => {
    const hub = await open({ home: world.home });
    return hub.emit({ type: "poke" }).finally(() => hub.close());
  };
  writeRules("");
  await emit();
  const file = join(world.home, "inline-values.json");
  for (const garbage of GARBAGE) {
    writeFileSync(file, garbage);
    await expect(emit()).rejects.toEqual(namedAsDamaged("inline-values.json"));
  }
  rmSync(file);
  writeRules("// Changed\n");
  expect(await emit()).toMatchObject({ id: "e2" });
  expect(readFileSync(file, "utf8")).toContain("an-inline-token");
});

test("a garbled wake file, pruning time, address or secrets.env stops nothing", async () => {
  const world = createWorld();
  for (const garbage of GARBAGE) {
    for (const name of ["wake", "acknowledged", "pruned", "secrets.env", "addresses/old", "hubs/old"])
      world.write(join(world.home, name), garbage);
    const hub = await open({
      home: world.home,
      rules: [{ name: "work", when: { source: "cli" }, to: "it" }],
      agents: { it: () => ({}) },
    });
    const { tasks } = await hub.emit({ type: "poke" });
    expect(await hub.settled(tasks[0])).toMatchObject({ state: "done" });
    await hub.close();
  }
});
