import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { AcpConversation } from "../../../src/agents/acp/conversation.js";
import * as tables from "../../../src/agents/acp/protocol.js";
import { createRecorder } from "../../support/recorder.js";

const update = (fields, sessionId = "s") => ({ method: "session/update", params: { sessionId, update: fields } });
const says = (text, sessionId?) =>
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }, sessionId);
const stops = (...first) => ({ first, result: { stopReason: "end_turn" } });
const DONE = says('```f\n{"summary": "Finished."}\n```');
const asksFor = (toolCall, options = [{ optionId: "y", name: "Yes", kind: "allow_once" }]) => ({
  id: "p",
  method: "session/request_permission",
  params: { sessionId: "s", toolCall: { toolCallId: "c", ...toolCall }, options },
});

const USUAL = {
  initialize: { result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } },
  "session/new": { result: { sessionId: "s", configOptions: [{ id: "brain", category: "model" }] } },
  "session/prompt": stops(DONE),
};

/**
 * A round with an agent that gives these answers, by method. An answer's `first` holds what the agent sends before it,
 * and a list has an answer for each time that the method is asked.
 */
async function round(answers, fields = {}, dialect = {}) {
  const [asked, prompts, answered, judged] = [{}, [], [], []];
  const turn = {
    cwd: "/",
    env: process.env,
    fence: "f",
    prompt: "",
    agent: {},
    progress() {},
    recorder: createRecorder(),
    keepTranscript() {},
    judge: (call) => (judged.push(call), { ruling: "run" }),
    ...fields,
  };
  const conversation = new AcpConversation(turn, { name: "The agent", loginHint: "Log in", ...dialect });
  const send = (message) => conversation.receive(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const awaited = new Map();
  const write = async (line) => {
    const { id, method, params, ...answer } = JSON.parse(line);
    if (!method) return (answered.push(answer), awaited.get(id)());
    if (id === undefined) return undefined;
    asked[method] = params;
    if (method === "session/prompt") prompts.push(params.prompt[0].text);
    const given = answers[method] ?? USUAL[method] ?? { result: {} };
    const { first = [], ...last } = Array.isArray(given) ? given.shift() : given;
    for (const message of first) {
      send(message);
      await (message.id ? new Promise((resolve) => awaited.set(message.id, resolve)) : setImmediate());
    }
    return send({ id, ...last });
  };
  const ending = await conversation.run({ write: (line) => void write(line) });
  return { ending, asked, prompts, answered, judged, tokens: conversation.tokens };
}

test("a secret that is split across chunks is masked, and a call that asks nobody is recorded with its output", async () => {
  const recorder = createRecorder(["a-token-in-some-length"]);
  const call = { sessionUpdate: "tool_call", toolCallId: "c", title: "Read", kind: "read", rawInput: { path: "a" } };
  const content = [{ type: "content", content: { type: "text", text: "its text" } }];
  const ended = { sessionUpdate: "tool_call_update", toolCallId: "c", status: "completed", content };
  const chunks = ["It is a-token-", "in-some", "-length, or a-token-in"].map((text) => says(text));
  await round({ "session/prompt": stops(...chunks, update(call), update(ended), DONE) }, { recorder });
  expect(recorder.entries).toEqual([
    { kind: "message", text: "It is [secret], or" },
    { kind: "call", call: 1, tool: "read", target: "a", verdict: "unjudged" },
    { kind: "result", call: 1, output: "its text" },
  ]);
});

const RESUMED = { transcript: { id: "s" } };
const refusal = (code, message, data?) => ({ error: { code, message, data } });

test.each([
  [refusal(-32_000, "Sign in first"), { kind: "unauthorized" }],
  [refusal(-32_603, "Internal error: invalid x-api-key"), { kind: "unauthorized" }],
  [refusal(-32_603, "Internal error: the author is wrong"), { kind: "failed" }],
  [refusal(-32_603, "Internal error", { details: "Got 429" }), { kind: "limited", error: "Internal error: Got 429" }],
  [refusal(-32_603, "Internal error: This request would exceed your rate limit"), { kind: "limited" }],
  [refusal(-32_603, "Internal error: Overloaded"), { kind: "outage" }],
  // Fields come before words.
  [refusal(-32_603, "Status 429 is in a long prompt", { errorName: "ContextOverflowError" }), { kind: "failed" }],
  [refusal(-32_603, "No.", { errorKind: "authentication_failed" }), { kind: "unauthorized" }],
  [refusal(-32_602, "Unknown option api_key"), { kind: "failed" }],
  [refusal(429, "This API key has used its quota"), { kind: "limited" }],
  [refusal(503, "Authentication is down: fetch failed"), { kind: "outage" }],
  [refusal(400, "The rate limit parameter is wrong"), { kind: "failed" }],
  [refusal(500, "exception TypeError: fetch failed sending request"), { kind: "offline" }],
  [refusal(500, "Something broke"), { kind: "transient" }],
  [refusal(-32_000, "request to the token server failed, reason: ENOTFOUND"), { kind: "offline" }],
  [refusal(-32_603, "Internal error: OpenCode service failure", { service: "directory" }), { kind: "transient" }],
  [refusal(-32_800, "Request cancelled"), { kind: "transient" }],
  [refusal(-32_603, "The provider returned 503."), { kind: "outage" }],
  [refusal(-32_603, "The file has 429 lines too many"), { kind: "failed" }],
  [
    refusal(500, JSON.stringify({ error: { code: 429, message: "Later.", details: [{ retryDelay: "90s" }] } })),
    { kind: "limited", error: "Later.", resetsAt: expect.any(Number) },
  ],
])("the error %j ends the round as %j", async (answer, ending) => {
  expect((await round({ "session/prompt": answer })).ending).toMatchObject(ending);
});

test("a session is not given up because the login has run out", async () => {
  const endingAfter = async (answer) => (await round({ "session/load": answer }, RESUMED)).ending.kind;
  expect(await endingAfter(refusal(-32_000, "Authentication required"))).toBe("unauthorized");
  expect(await endingAfter(refusal(-32_603, "Cannot connect to API"))).toBe("offline");
  expect(await endingAfter(refusal(-32_603, "Service failure", { service: "session" }))).toBe("session-lost");
  expect(await endingAfter(refusal(-32_002, "Resource not found"))).toBe("session-lost");
});

test("an agent is asked for nothing that it has not offered", async () => {
  const bare = { initialize: { result: { protocolVersion: 1 } } };
  const rounds = [
    await round(bare, RESUMED),
    await round(bare, { agent: { mcp: { mail: { url: "https://mail.test", headers: {} } } } }),
    await round({ initialize: { result: { protocolVersion: 7 } } }),
  ];
  expect(rounds.map(({ ending }) => ending)).toMatchObject([
    { kind: "session-lost" },
    { kind: "failed", error: expect.stringContaining('Give "mail" a "command"') },
    { kind: "failed", error: expect.stringContaining("version 7") },
  ]);
  expect(rounds.flatMap(({ asked }) => Object.keys(asked))).toEqual(Array(3).fill("initialize"));
});

test("the model is set under the agent's own name for that option", async () => {
  const { asked } = await round({}, { agent: { model: "large" } });
  expect(asked["session/set_config_option"]).toEqual({ sessionId: "s", configId: "brain", value: "large" });
});

test.each(["initialize", "session/new", "session/prompt"])("an empty answer to %s is named", async (method) => {
  expect((await round({ [method]: { result: null } })).ending).toEqual({
    kind: "failed",
    error: `The agent's answer to ${method} is not what the protocol lays down`,
  });
});

test("the tables name all that the protocol's schema lets an agent send", () => {
  const file = createRequire(import.meta.url).resolve("@agentclientprotocol/sdk/schema/v1/schema.unstable.json");
  const { $defs: types } = JSON.parse(readFileSync(file, "utf8"));
  const methods = (suffix) =>
    Object.entries(types)
      .filter(([name, type]) => name.endsWith(suffix) && ["client", "protocol"].includes(type["x-side"]))
      .map(([, type]) => type["x-method"]);
  const values = ({ oneOf, anyOf }) =>
    (oneOf ?? anyOf).flatMap((each) => each.const ?? each.properties?.sessionUpdate.const ?? []);
  const sorted = (lists) => new Map(Object.entries(lists).map(([name, list]) => [name, list.map(String).toSorted()]));
  const expected = {
    REQUESTS: methods("Request"),
    NOTIFICATIONS: methods("Notification"),
    UPDATES: values(types.SessionUpdate),
    TOOL_KINDS: values(types.ToolKind),
    STOP_REASONS: values(types.StopReason),
    ERROR_CODES: values(types.ErrorCode),
  };
  const listed = Object.fromEntries(Object.entries(tables).map(([name, table]) => [name, Object.keys(table)]));
  expect(sorted(listed)).toEqual(sorted(expected));
});

test.each([
  [{ id: "x", method: "_vendor/ask_user", params: {} }, 'the request "_vendor/ask_user"'],
  [{ id: "x", method: "constructor" }, 'the request "constructor"'],
  [{ id: "x", method: "session/request_permission", params: {} }, "a session/request_permission that could not be"],
  [asksFor({ kind: "read" }, [{ optionId: "a", name: "Always", kind: "allow_always" }]), "only once"],
])("the request %j fails the round, although the agent goes on to say that it is done", async (request, words) => {
  const { ending } = await round({ "session/prompt": stops(request, DONE) });
  expect(ending).toEqual({ kind: "failed", error: expect.stringContaining(words) });
});

test("what is declined gets an error, and what is ignored changes nothing", async () => {
  const declined = Object.keys(tables.REQUESTS).filter((method) => tables.REQUESTS[method] === "declined");
  const ignored = [{ method: "_vendor/news" }, update({ sessionUpdate: "new_kind" }), says("A subagent?", "other")];
  const requests = declined.map((method) => ({ id: method, method, params: {} }));
  const { ending, answered } = await round({ "session/prompt": stops(...requests, says("Fine."), ...ignored) });
  expect(ending).toEqual({ kind: "replied", reply: { outcome: "done", summary: "Fine." } });
  expect(answered.map(({ error }) => error.code)).toEqual(declined.map(() => -32_601));
});

test("an agent's form becomes a question, and nothing runs after it", async () => {
  const requestedSchema = { type: "object", properties: { colour: { type: "string", enum: ["Blue", "Green"] } } };
  const params = { sessionId: "s", mode: "form", message: "Which colour?", requestedSchema };
  const asking = { id: "q", method: "elicitation/create", params };
  const { ending, judged } = await round({ "session/prompt": stops(asking, asksFor({ kind: "read" }), DONE) });
  await setImmediate();
  expect([ending.reply.questions, judged]).toMatchObject([
    [{ title: "Which colour?", options: ["Blue", "Green"] }],
    [],
  ]);
});

test.each([
  ["cancelled", "transient"],
  ["max_tokens", "failed"],
  ["max_turn_requests", "failed"],
  ["refusal", "failed"],
  ["a_new_reason", "failed"],
])("the stop reason %s ends the round as %s", async (stopReason, kind) => {
  const { ending } = await round({ "session/prompt": { first: [DONE], result: { stopReason } } });
  expect(ending).toEqual({ kind, error: `The agent stopped: ${stopReason}` });
});

test("an agent that says nothing is reminded once, and is never done", async () => {
  const { ending, prompts } = await round({ "session/prompt": stops() });
  expect([ending.kind, prompts]).toEqual(["transient", ["", expect.stringContaining("without a reply")]]);
});

test("words that the agent took back are no summary, and a broken answer is not done", async () => {
  const retry = update({
    sessionUpdate: "agent_thought_chunk",
    content: { type: "text", text: "" },
    _meta: { retry: true },
  });
  const ending = async (...first) =>
    (await round({ "session/prompt": stops(...first) }, {}, { hidesFailures: true })).ending;
  expect(await ending(says("Let me"), retry, says("Ready.\n```f\n{}\n```"))).toMatchObject({
    reply: { summary: "Ready." },
  });
  expect(await ending(says("Let me"), retry, says("Let me run"))).toMatchObject({ kind: "transient" });
  expect(await ending(says("All is well."))).toMatchObject({ reply: { summary: "All is well." } });
});

test.each([
  ["npm run build &", 2],
  ["(nohup npm run build > log 2>&1 &) && echo started", 2],
  ["bash -c 'npm run build &'", 2],
  ["npm run build && echo 'a & b' 2>&1", 1],
  ["npm run a & npm run b & wait", 1],
  ["for x in a b; do make $x & done; wait; echo built", 1],
  ["node server.js & pid=$!; npm test; kill -9 $pid 2>/dev/null", 1],
  ["make & wait $! && echo built", 1],
  ["make & node server.js & npm test; kill $!", 2],
  ["kill $OLD; make & kill -0 $!", 2],
  ["(make &); wait", 2],
])("after `%s` the agent is prompted %i times", async (command, times) => {
  const running = asksFor({ kind: "execute", rawInput: { command } });
  const { ending, prompts } = await round({ "session/prompt": [stops(running, DONE), stops(DONE)] });
  expect([ending.kind, prompts.length]).toEqual(["replied", times]);
});

test("a reply that was put off for a background job is not replaced by prose, or put off for ever", async () => {
  const running = stops(asksFor({ kind: "execute", rawInput: { command: "make &" } }), DONE);
  expect((await round({ "session/prompt": [running, stops(says("Yes."))] })).ending.kind).toBe("malformed");
  expect((await round({ "session/prompt": running })).ending.error).toContain("kept leaving commands");
});

test("a background job is not forgotten over a refused call or a malformed reply", async () => {
  const running = asksFor({ kind: "execute", rawInput: { command: "make &" } });
  const judge = ({ kind }) => ({ ruling: kind === "shell" ? "run" : "refused" });
  const answers = [stops(running, asksFor({ toolCallId: "d", kind: "read" })), stops(says("```f\n{")), stops(DONE)];
  const { prompts } = await round({ "session/prompt": answers }, { judge });
  expect(prompts).toEqual(["", expect.stringContaining("does not allow"), expect.stringContaining("background")]);
});

test("an agent that was set up to ask, and runs a command unasked, fails the round", async () => {
  const ran = update({
    sessionUpdate: "tool_call",
    toolCallId: "c",
    kind: "execute",
    title: "ls",
    status: "completed",
  });
  const ending = async (dialect) => (await round({ "session/prompt": stops(ran, DONE) }, {}, dialect)).ending;
  expect(await ending({ askingMode: "default" })).toMatchObject({ error: expect.stringContaining('ran "ls" without') });
  expect(await ending({})).toMatchObject({ kind: "replied" });
});

test("tokens are counted with the model's thoughts, and also when the prompt fails", async () => {
  const first = [100, 200].map((used) => update({ sessionUpdate: "usage_update", used, size: 1000 }));
  const usage = { inputTokens: 280, outputTokens: 20, thoughtTokens: 7 };
  const tokensAfter = async (answer, dialect = { reportsTokens: true }) =>
    (await round({ "session/prompt": { first: [...first, DONE], ...answer } }, {}, dialect)).tokens;
  const ended = { result: { stopReason: "end_turn", usage } };
  expect(await tokensAfter(ended)).toEqual({ tokens: 307, outputTokens: 27 });
  expect(await tokensAfter(refusal(429, "Later"))).toEqual({ tokens: 300 });
  expect(await tokensAfter(ended, {})).toBeUndefined();
});

test("the model is set by the older method where only that is offered, and is refused where none is", async () => {
  const agent = { model: "large" };
  const offering = (fields) => ({ "session/new": { result: { sessionId: "s", ...fields } } });
  const older = await round(offering({ models: { availableModels: [] } }), { agent });
  expect(Object.keys(older.asked)).toEqual(["initialize", "session/new", "session/set_model", "session/prompt"]);
  expect(older.asked["session/set_model"]).toEqual({ sessionId: "s", modelId: "large" });

  const resumed = await round({ "session/set_config_option": refusal(-32_601, "No") }, { agent, ...RESUMED });
  expect([resumed.ending.kind, resumed.asked["session/set_model"].modelId]).toEqual(["replied", "large"]);

  const none = await round(offering({}), { agent });
  expect(Object.keys(none.asked)).toEqual(["initialize", "session/new"]);
  expect(none.ending).toEqual({ kind: "failed", error: expect.stringContaining('no way to choose the model "large"') });
});
