import { expect, test } from "vitest";
import { classifyCodexError } from "../../../src/agents/codex/failures.js";
import { CodexThread } from "../../../src/agents/codex/thread.js";
import { createRecorder } from "../../support/recorder.js";

// The names are those of `codex app-server generate-json-schema`.
test.each([
  ["projectSpendLimitExceeded", "limited"],
  ["flexUnavailable", "outage"],
  ["modelNotFound", "failed"],
  [{ httpConnectionFailed: { httpStatusCode: null } }, "offline"],
  [{ responseTooManyFailedAttempts: { httpStatusCode: 503 } }, "outage"],
  [{ inferenceHookDenied: {} }, "failed"],
])("the error %j ends the round as %s", (codexErrorInfo, kind) => {
  expect(classifyCodexError({ message: "No", codexErrorInfo }).kind).toBe(kind);
});

test.each([
  ["badRequest", "The connection string has status 503", "failed"],
  ["policyCapacityUnavailable", "status 401", "outage"],
  ["other", "unexpected status 401 Unauthorized", "unauthorized"],
  ["other", "stream disconnected before completion: error sending request for url", "offline"],
  ["notYetInvented", "unexpected status 429", "limited"],
])("the name %s counts before the words %j", (codexErrorInfo, message, kind) => {
  expect(classifyCodexError({ message, codexErrorInfo }).kind).toBe(kind);
});

function follow(transcript) {
  const turn = {
    cwd: "/",
    fence: "autoloop-1",
    transcript,
    progress() {},
    recorder: createRecorder(),
    judge: () => ({ ruling: "run" }),
  };
  const thread = Object.assign(new CodexThread(turn), { id: "main" });
  const tell = (method, params) => thread.notification(method, { threadId: "main", ...params });
  const tokens = (inputTokens) => ({ inputTokens, cachedInputTokens: 0, outputTokens: 0 });
  return {
    thread,
    tell,
    use: (total, last) =>
      tell("thread/tokenUsage/updated", { tokenUsage: { total: tokens(total), last: tokens(last) } }),
    start: (id) => tell("item/started", { item: { type: "commandExecution", id } }),
    endTurn: (text) => {
      tell("item/completed", { item: { type: "agentMessage", id: "m", text } });
      tell("turn/completed", { turn: { id: "u", status: "completed" } });
    },
  };
}

test.each([
  ["item/notYetInvented", {}],
  ["constructor", {}],
  ["item/commandExecution/requestApproval", { kind: "writeStdin", command: "ls" }],
  ["item/fileChange/requestApproval", { itemId: "unseen" }],
  ["mcpServer/elicitation/request", { serverName: "a", message: "?", _meta: { codex_approval_kind: "other" } }],
])("the request %s with %j fails the round, whatever follows", async (method, params) => {
  const { thread, endTurn } = follow();
  expect(() => thread.request(method, params)).toThrow(method);
  expect(thread.request("item/commandExecution/requestApproval", { command: "ls" })).toEqual({ decision: "cancel" });
  endTurn("All done.");
  expect(await thread.ended).toEqual({ kind: "failed", error: expect.stringContaining(method) });
});

test("a model that leaves new work running after every reminder fails", async () => {
  const { thread, start, endTurn } = follow();
  for (const id of ["a", "b", "c", "d"]) {
    start(id);
    endTurn("All done.");
  }
  expect(await thread.ended).toMatchObject({ kind: "failed", error: expect.stringContaining("running") });
});

test("prose after a reminder does not turn a question into done", async () => {
  const { thread, start, endTurn } = follow();
  start("a");
  endTurn('```autoloop-1\n{"ask": {"title": "Which?"}}\n```');
  endTurn("The server can go.");
  expect((await thread.ended).kind).toBe("malformed");
});

test("each request is counted once, for the model that served it, with what a dead runner left uncounted", () => {
  const { thread, tell, use } = follow({ id: "main", totals: { tokens: 100, outputTokens: 0 } });
  thread.meter.models.set("main", "first");
  use(130, 30);
  use(150, 20);
  use(150, 20);
  tell("model/rerouted", { toModel: "second" });
  use(157, 7);
  // An overflow of the context sets the totals back.
  use(0, 0);
  use(5, 5);
  const calls = thread.meter.calls("main").map(({ model, input }) => `${model} ${input}`);
  expect(calls).toEqual(["first 30", "first 20", "second 7", "second 5"]);
});
