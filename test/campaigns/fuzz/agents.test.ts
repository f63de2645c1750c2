import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { AcpConversation } from "../../../src/agents/acp/conversation.js";
import { classifyResult } from "../../../src/agents/claude/failures.js";
import { progressLines, readLine, recordEvent, sessionTotals } from "../../../src/agents/claude/stream.js";
import { RpcClient } from "../../../src/agents/codex/rpc.js";
import { CodexThread } from "../../../src/agents/codex/thread.js";
import { usageSince } from "../../../src/agents/endings.js";
import { readMessage, readReplyText } from "../../../src/agents/reply.js";
import { createRecorder } from "../../support/recorder.js";
import { watched } from "../../support/watchdog.js";
import { ACP, CLAUDE, CODEX, FENCE, messageWith, REPLIES } from "./streams.js";
import { check, createTally, damaged, INTERNAL_ERROR, mutated, pick, pumped, unroll } from "./tools.js";

/** What the runner passes on must be fit for the log, and for the sums that limits are checked against. */
function expectSound(ending, usage = ending.usage) {
  expect(() => JSON.stringify(ending)).not.toThrow();
  expect(["done", "nothing", "failed"]).toContain(ending.reply ? ending.reply.outcome : "failed");
  expect(ending.error ?? "").not.toMatch(INTERNAL_ERROR);
  for (const amount of [usage?.tokens, usage?.outputTokens, usage?.usd])
    expect(amount ?? 0).toSatisfy((value) => value >= 0 && value <= Number.MAX_SAFE_INTEGER);
  expect(new Date(ending.resetsAt ?? 0).getTime()).not.toBeNaN();
  return ending.kind;
}

const turn = {
  cwd: "/project",
  fence: FENCE,
  prompt: "",
  agent: {},
  progress() {},
  recorder: createRecorder(),
  keepTranscript() {},
  judge: () => ({ ruling: "run" }),
};

/** Each takes the lines that its program printed, and gives the turn's end if there is one. */
const READERS = {
  claude(lines) {
    const events = watched(() => lines.flatMap((line) => readLine(line) ?? []));
    for (const event of events) for (const note of progressLines(event)) expect(note).toBeTypeOf("string");
    for (const event of events) recordEvent(event, turn.recorder);
    const result = events.findLast(({ type }) => type === "result");
    const resetsAt = events.findLast(({ rate_limit_info: limit }) => limit)?.rate_limit_info.resetsAt;
    const usage = result && usageSince(sessionTotals(result));
    return (
      result && {
        ...watched(() => classifyResult(result, FENCE, usage, { resetsAt: resetsAt && resetsAt * 1000 })),
        usage,
      }
    );
  },

  async codex(lines) {
    const thread = Object.assign(new CodexThread(turn), { id: "t" });
    const { process: program } = new RpcClient((print) => ({ print, write() {} }), thread);
    watched(() => lines.forEach((line) => program.print(line)));
    const ending = await Promise.race([thread.ended, Promise.resolve()]);
    return ending && { ...ending, usage: thread.meter.usage };
  },

  /** The last line is the answer to the prompt. If it is none, the agent gives up. */
  async acp(lines) {
    const conversation = new AcpConversation(turn, false);
    const answer = (message) => conversation.receive(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const write = (line) => {
      const { id, method } = JSON.parse(line);
      if (method === "initialize" || method === "session/new")
        answer({ id, result: { protocolVersion: 1, sessionId: "s" } });
      if (method !== "session/prompt") return;
      for (const each of lines) conversation.receive(each.replace('"PROMPT"', JSON.stringify(id)));
      setImmediate(() => answer({ id, error: { code: -1, message: "It gave up" } }));
    };
    return { ...(await conversation.run({ write })), usage: usageSince(conversation.totals) };
  },
};
const STREAMS = { claude: CLAUDE, codex: CODEX, acp: ACP };
const printed = (stream) => stream.map((message) => JSON.stringify(message)).join("\n");

function quietSdk() {
  for (const method of ["error", "warn"]) vi.spyOn(console, method).mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
}

test("a changed or damaged reply is read or refused", async () => {
  const tally = createTally("replies");
  const json = mutated(REPLIES).map((reply) => JSON.stringify(reply));
  await check(400, fc.oneof(json, damaged(json).map(String)), (text) => {
    const ending = watched(() => readReplyText(text));
    tally.add(`${expectSound(ending)} files`);
  });
  await check(200, damaged(json.map(messageWith)), (bytes) => {
    tally.add(`${expectSound(watched(() => readMessage(bytes.toString(), FENCE)))} messages`);
  });
  expect(tally.missing("replied files", "malformed files", "replied messages", "malformed messages")).toEqual([]);
});

test.each(Object.keys(READERS))("a changed or damaged stream of %s ends soundly or not at all", async (name) => {
  quietSdk();
  const tally = createTally(`${name}'s stream`);
  const changed = mutated(STREAMS[name]).map(printed);
  await check(
    200,
    fc.oneof({ weight: 3, arbitrary: changed }, damaged(changed).map(String)),
    async (output) => {
      const ending = await READERS[name](output.split("\n"));
      tally.add(ending ? expectSound(ending) : "unfinished");
    },
    ...STREAMS[name].map(printed),
  );
  expect(tally.missing("replied", "limited")).toEqual([]);
});

test("long repeats and deep nesting in a reply are read or refused", async () => {
  quietSdk();
  const tally = createTally("long replies");
  const recipe = pumped(
    [
      "@",
      "@x",
      messageWith("@"),
      messageWith('{"events":[@0]}'),
      messageWith('{"later":{"after":"@"}}'),
      messageWith("{@}"),
    ],
    [...'` ~ ? [ { \\ " 0, {}, 1 1s "a":0, \n \t'.split(" "), " ", `\`\`\`${FENCE}`],
  );
  await check(
    12,
    fc.tuple(recipe, pick(...Object.keys(READERS))),
    async ([each, name]) => {
      const text = JSON.stringify(unroll(each, 2_000_000));
      const lines = STREAMS[name][0].map((message) =>
        JSON.stringify({ ...message, structured_output: undefined }).replace(
          JSON.stringify(messageWith("{}")),
          () => text,
        ),
      );
      tally.add(expectSound(await READERS[name](lines)));
    },
    [{ frame: "@x", piece: "`" }, "codex"],
    [{ frame: messageWith("@"), piece: "[" }, "claude"],
  );
  expect(tally.missing("replied", "malformed")).toEqual([]);
});
