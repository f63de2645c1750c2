import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { ClaudeSteering } from "../../src/agents/claude/steering.js";
import { CodexSteering } from "../../src/agents/codex/steering.js";
import { RunFolder } from "../../src/runner/run-folder.js";
import { RoundSteering } from "../../src/runner/steering.js";
import { createWorld } from "../support/world.js";

const message = (id, more = {}) => ({ id, by: "ann", text: `Words of ${id}`, ...more });

/** A round that began with the message m2. */
function round() {
  const folder = new RunFolder(join(createWorld().root, "r1"));
  mkdirSync(folder.exchange, { recursive: true });
  const incoming = new PassThrough({ objectMode: true });
  const steering = new RoundSteering({ messages: [message("m2")] }, folder, () => {}, incoming);
  const sent = [];
  const arrive = (...messages) => (messages.forEach((each) => incoming.write(each)), nextTurn());
  return { folder, steering, sent, arrive, open: () => steering.open((id, text) => sent.push([id, text])) };
}

test("each later message is passed on once, with what it quotes only in the context file", async () => {
  const { folder, sent, arrive, open } = round();
  const quoting = message("m3", { quote: "QUOTED", comments: [{ text: "Why?", path: "PATH", quote: "QUOTED" }] });
  await arrive(message("m2"), quoting);
  open();
  await arrive(quoting, message("m5"));
  expect(sent.map(([id]) => id)).toEqual(["m3", "m5"]);
  expect(sent[0][1]).toMatch(/Words of m3[^]*Why\?/);
  expect(sent[0][1]).not.toMatch(/QUOTED|PATH/);
  expect(JSON.parse(readFileSync(folder.contextFile, "utf8")).messages).toEqual([
    message("m2"),
    quoting,
    message("m5"),
  ]);
});

test("a message is heard only when the model has answered after it, and after all earlier ones", async () => {
  const { folder, steering, arrive, open } = round();
  open();
  await arrive(message("m3"), message("m4"));
  expect(steering.heard).toBeUndefined();
  steering.noteTaken("m4");
  steering.noteAnswer();
  steering.noteTaken("m3");
  expect([steering.heard, folder.readCheckpoint()]).toEqual([2, { heard: 2 }]);
  steering.noteAnswer();
  expect([steering.heard, folder.readCheckpoint()]).toEqual([3, { heard: 3 }]);
});

test("a message whose context cannot be written waits for the next round, and so do later ones", async () => {
  const { folder, sent, arrive, open } = round();
  open();
  rmSync(folder.exchange, { recursive: true });
  await arrive(message("m3"));
  mkdirSync(folder.exchange);
  await arrive(message("m4"));
  expect(sent).toEqual([]);
});

test("a Claude that does not report on messages is sent none, and a provider's error is no answer", async () => {
  const { steering, sent, arrive } = round();
  const claude = new ClaudeSteering(steering, (text) => sent.push(text));
  claude.follow({ type: "init", capabilities: [] });
  await arrive(message("m3"));
  claude.follow({ type: "assistant", error: "rate_limit" });
  expect([sent, steering.heard]).toEqual([[], undefined]);
});

test("after Codex has refused a message, it is sent no later one", async () => {
  const { steering, sent, arrive } = round();
  const call = (_, params) => (
    sent.push(params.clientUserMessageId),
    Promise.reject(new Error("no active turn to steer"))
  );
  new CodexSteering(steering).turnStarted({ call }, "thread", "turn");
  await arrive(message("m3"));
  await arrive(message("m4"));
  expect(sent).toEqual(["m3"]);
});
