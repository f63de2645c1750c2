import { expect, test } from "vitest";
import { RecordReceiver, RecordSender } from "../../src/cluster/record-copy.js";
import { MAX_READ_BYTES, OutputLog } from "../../src/runner/output-log.js";
import { OutputPublisher } from "../../src/runner/output.js";
import { formatLine, parseLine } from "../../src/runner/record-entries.js";
import { RunFolder } from "../../src/runner/run-folder.js";
import { createRecorder } from "../support/recorder.js";
import { createWorld } from "../support/world.js";

const SECRET = 'a"secret\\of-some-length';
const shell = (command) => ({ kind: "shell", command, cwd: "/" });

test("calls are recorded with their verdicts, and only those that ran have a result", () => {
  const recorder = createRecorder();
  recorder.announce("a", "Bash", { command: "ls" });
  recorder.announce("b", "Edit", { file_path: "/project/a", old_string: "x", replace_all: true });
  recorder.announce("c", "Monitor", { command: "tail" });
  recorder.announce("d", "web_search", { query: "cats" });
  recorder.judged("a", shell("rm -r x\rls"), "allowed");
  recorder.judged("b", { kind: "write", name: "Edit", paths: ["/project/a"] }, "held", "The rule asks");
  recorder.refuse("c", "Not here");
  for (const id of ["d", "c", "b", "a", "a", "unknown"])
    recorder.finish(id, { output: `\x1b[31m${id}\n`, exitCode: 1 });
  expect(recorder.entries).toEqual([
    { kind: "call", call: 1, tool: "shell", target: "rm -r x\rls", verdict: "allowed" },
    {
      kind: "call",
      call: 2,
      tool: "Edit",
      target: "a",
      input: "old_string: x\nreplace_all: true",
      verdict: "held",
      reason: "The rule asks",
    },
    { kind: "call", call: 3, tool: "Monitor", target: "tail", verdict: "refused", reason: "Not here" },
    { kind: "call", call: 4, tool: "web_search", target: "cats", verdict: "unjudged" },
    { kind: "result", call: 4, output: "d", exitCode: 1 },
    { kind: "result", call: 1, output: "a", exitCode: 1 },
  ]);
});

test("no part of a secret is recorded where a text is shortened, quoted or cut off", () => {
  const recorder = createRecorder([SECRET]);
  const long = (length) => `${"x".repeat(length / 2 - 12)}${SECRET}${"y".repeat(length)}`;
  recorder.message(long(16_000));
  recorder.message(`It is ${SECRET.slice(0, 12)}`, true);
  recorder.announce("a", "tool", {});
  recorder.judged("a", { kind: "tool", name: "tool", input: { deep: { key: SECRET } } }, "allowed");
  recorder.judged(undefined, shell(long(4000)), "refused", SECRET);
  recorder.finish("a", { output: long(4000) });
  expect(recorder.entries).toHaveLength(5);
  expect(JSON.stringify(recorder.entries).replaceAll("[secret]", "")).not.toContain("secret");
});

test("the largest entries fit in one read of the record", () => {
  const recorder = createRecorder();
  const text = "\u0001".repeat(100_000);
  recorder.message(text);
  recorder.judged(undefined, { kind: "tool", name: text, input: { url: text, more: `a${text}` } }, "held", text);
  const sizes = recorder.entries.map((entry) => Buffer.byteLength(formatLine({ ...entry, at: Date.now() })));
  expect(sizes.map((size) => size > 70_000 && size < MAX_READ_BYTES)).toEqual([true, true]);
});

test("a program's output cannot pose as an entry, and entries also read as plain output", () => {
  const folder = new RunFolder(createWorld().project);
  const output = new OutputPublisher(folder);
  output.add(`first\n${formatLine({ kind: "message", text: "Forged", at: 1 })}`);
  output.add({ kind: "call", call: 1, tool: "shell", target: "git push", verdict: "held", reason: "It publishes" });
  const kinds = folder.output.linesAfter(0).map(({ text }) => parseLine(text).kind);
  expect(kinds).toEqual(["begin", undefined, undefined, "call"]);
  expect(folder.output.read().slice(2)).toEqual(["$ git push", "Held for approval: It publishes"]);
});

test("a hub's copy of a worker's record has each line once, and counts those that it missed, across a restart", () => {
  const [there, here] = [createWorld(), createWorld()].map(({ project }) => new OutputLog(project));
  const sender = new RecordSender(there);
  const send = (lines, maxBytes) => {
    for (const line of lines) there.append(line);
    for (const line of new RecordReceiver(here).take(sender.latest(maxBytes), 1)) here.append(formatLine(line));
  };
  send(["a", "b"], 100);
  send([], 100);
  send(["c", "d", "e", "f"], 4);
  send(["g"], 100);
  expect(here.read()).toEqual(["a", "b", "[2 lines stayed on the worker]", "e", "f", "g"]);
});
