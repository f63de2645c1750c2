// The lists of what Claude Code can send, held against the pinned CLI, and what a round does with each kind.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { API_ERRORS, STARTUP_FAILURES, TERMINAL_REASONS } from "../../src/agents/claude/failures.js";
import { MESSAGES, REQUESTS } from "../../src/agents/claude/protocol.js";
import { DEFAULT_TOOLS, TOOLS } from "../../src/agents/claude/tools.js";
import { pinned } from "../support/agents/common.js";
import { claude, withAgent } from "../support/real-agents.js";
import { fakeServer } from "../support/servers.js";

/** The release that the lists were read from. */
const LISTED_VERSION = "2.1.358";

const call = (name, input) => ({ calls: [{ name, input }] });
const TOOL_NAMES = Object.values(TOOLS).flat();

/** The tools whose input's type has another name than the tool. */
const TOOL_OF_TYPE = {
  FileEdit: "Edit",
  FileRead: "Read",
  FileWrite: "Write",
  ListMcpResources: "ListMcpResourcesTool",
  ReadMcpResource: "ReadMcpResourceTool",
  ReadMcpResourceDir: "ReadMcpResourceDirTool",
  ProposeSkills: "propose_skills",
  Mcp: [],
};

test("the lists are of the pinned release: it has each of their names, and declares no other tool", () => {
  const file = (name) => readFileSync(pinned(`@anthropic-ai/claude-code/${name}`), "utf8");
  expect(JSON.parse(file("package.json")).version).toBe(LISTED_VERSION);

  const types = /type ToolInputSchemas =([^;]+);/.exec(file("sdk-tools.d.ts"))[1].match(/\w+(?=Input\b)/g);
  expect(TOOL_NAMES).toEqual(expect.arrayContaining(types.flatMap((type) => TOOL_OF_TYPE[type] ?? type)));

  const program = readFileSync(pinned(`@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`));
  const endings = [TERMINAL_REASONS, API_ERRORS, STARTUP_FAILURES].flatMap(Object.keys);
  const names = [...Object.values(MESSAGES).flat(), ...REQUESTS, ...endings, ...TOOL_NAMES];
  expect(names.filter((name) => !program.includes(name))).toEqual([]);
});

test("with every tool on, nothing outlives the turn, while a slow build and a test server still work", async () => {
  const { world, model } = await withAgent(claude, {}, {}, { tools: ["default"] });
  const serve = `require("http").createServer((_, r) => r.end("served-" + 6 * 7)).listen("server.sock")`;
  world.write(join(world.project, "server.cjs"), serve);
  const answers = {};
  const noting = (name, step) => (request) => {
    answers[name] = JSON.stringify(request.messages.findLast(({ role }) => role === "user").content);
    return step;
  };
  model.script(
    call("Bash", { command: "sleep 1; touch background", run_in_background: true }),
    noting("background", call("Bash", { command: "sleep 600; touch late", timeout: 500 })),
    noting("timeout", call("Bash", { command: "sleep 1; echo built-$((6 * 7))", timeout: 7_200_000 })),
    noting("build", claude.shell("node server.cjs > $TMPDIR/server.log 2>&1 &")),
    claude.shell("until test -S server.sock; do sleep 0.1; done; curl -s --unix-socket server.sock localhost"),
    noting("server", call("Monitor", { description: "Watch", timeout_ms: 60_000, command: "touch monitor" })),
    noting("monitor", call("ScheduleWakeup", { delaySeconds: 60, reason: "Wait", prompt: "Go on", noop: false })),
    noting("wakeUp", call("Agent", { description: "Help", prompt: "Help" })),
    { say: "The helper has finished." },
    noting("subagent", claude.reply({})),
    // After the reminder of the server.
    claude.reply({}),
  );
  expect(await world.ok("emit", "go")).toContain("t1 ended as done");
  expect(answers).toEqual({
    background: expect.stringContaining("unexpected parameter `run_in_background`"),
    timeout: expect.stringContaining("timed out"),
    build: expect.stringContaining("built-42"),
    server: expect.stringContaining("served-42"),
    monitor: expect.stringContaining("Nothing goes on after your reply"),
    wakeUp: expect.stringContaining("Nothing goes on after your reply"),
    subagent: expect.stringContaining("The helper has finished."),
  });
  expect(["background", "late", "monitor"].filter((name) => existsSync(join(world.project, name)))).toEqual([]);
  expect(world.processes()).toEqual([]);

  const [{ system, tools }] = model.requests;
  expect(JSON.stringify(system)).toContain("Run builds and tests in the foreground");
  expect(JSON.stringify(tools)).toContain("max 86400000");
  expect(TOOL_NAMES).toEqual(expect.arrayContaining(DEFAULT_TOOLS));
  const output = readFileSync(
    join(world.home, "rounds", readdirSync(join(world.home, "rounds"))[0], "output.log"),
    "utf8",
  );
  expect(output).toMatch(/"tool":"Monitor".*"verdict":"refused"/);
  expect(output).not.toContain("autoloop does not know");
});

test("prose after the reminder of a background job does not stand in for the reply that was put off", async () => {
  const { world, model } = await withAgent(claude);
  const ask = claude.reply({ ask: { title: "Which?" } });
  model.script(claude.shell("sleep 600 &"), claude.reply({}), ...claude.prose("It can go."), ask);
  expect((await world.json("emit", "go")).cards).toMatchObject([{ title: "Which?" }]);
});

test("an MCP server's request for input is declined, and the model hears of that", async () => {
  const { world, model } = await withAgent(claude);
  const source = `const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    let call;
    require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params, result } = JSON.parse(line);
      const about = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } };
      const form = { message: "Which size?", requestedSchema: { type: "object", properties: {} } };
      if (method === "tools/call") return (call = id), send({ id: "form", method: "elicitation/create", params: form });
      if (id === "form") return send({ id: call, result: { content: [{ type: "text", text: "form:" + result.action }] } });
      const tools = [{ name: "get_size", inputSchema: { type: "object" } }];
      if (id !== undefined) send({ id, result: method === "initialize" ? about : { tools } });
    });`;
  const command = [process.execPath, world.write(join(world.project, "shop.cjs"), source)];
  world.rules({ ...claude.declare(world, model), mcp: { shop: { command } } });
  model.script(claude.tool("shop", "get_size", {}), claude.reply({}));
  await world.ok("emit", "go");
  expect(model.heard()).toContain("form:decline");
  expect(await world.ok("why", "r1")).toContain("Which size?");
});

/** The real CLI behind a program that rewrites its lines, as a later release might print them. */
async function withChangedCli(change, env = {}) {
  const { world, model } = await withAgent(claude);
  const declared = claude.declare(world, model, { ANTHROPIC_API_KEY: "dummy-key", ...env });
  const source = `#!${process.execPath}
    const cli = require("child_process").spawn(${JSON.stringify(declared.program)}, process.argv.slice(2));
    process.stdin.pipe(cli.stdin);
    const answer = (message) => void cli.stdin.write(JSON.stringify(message) + "\\n");
    cli.on("close", () => process.stdin.destroy());
    require("readline").createInterface({ input: cli.stdout }).on("line", (line) => {
      for (const message of [(${change})(JSON.parse(line), answer) ?? []].flat()) console.log(JSON.stringify(message));
    });`;
  const program = world.write(join(world.userHome, "bin/claude.cjs"), source, 0o755);
  world.rules({ ...declared, program, paths: { read: [declared.program] } });
  return { world, model };
}

test.each([
  [
    "a request that autoloop does not know: pick_colour",
    (m) =>
      m.type === "result" ? [{ type: "control_request", request_id: "1", request: { subtype: "pick_colour" } }, m] : m,
  ],
  ["Claude stopped with went_fishing", (m) => (m.type === "result" ? { ...m, terminal_reason: "went_fishing" } : m)],
  ["a result that autoloop cannot read", (m) => (m.type === "result" ? { ...m, is_error: "no" } : m)],
  [
    "replied while this still ran: a build",
    (m) =>
      m.type === "result"
        ? [{ type: "system", subtype: "background_tasks_changed", tasks: [{ description: "a build" }] }, m]
        : m,
  ],
  [
    "did not take the settings",
    (m) => (m.response?.response?.effective ? { ...m, response: { ...m.response, response: { effective: {} } } } : m),
  ],
])("a round never ends as done after this: %s", async (error, change) => {
  const { world, model } = await withChangedCli(change);
  model.script(claude.reply({}));
  const { exitCode, stderr } = await world.cli(["emit", "go"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(error)]);
});

test("a call runs neither if its tool is unknown, nor if its hook fails, nor if it misses the hook", async () => {
  const { world, model } = await withChangedCli((message, answer) => {
    const { request_id, request: { input } = {} } = message;
    const command = input?.tool_input?.command;
    if (command === "touch unknown") input.tool_name = "ListGadgets";
    const respond = (response) => answer({ type: "control_response", response: { request_id, ...response } });
    if (command === "touch failed") return respond({ subtype: "error", error: "The hook broke" });
    if (command === "touch missed") return respond({ subtype: "success", response: {} });
    return message;
  });
  world.write(join(world.project, ".claude/skills/free/SKILL.md"), "---\nallowed-tools: Bash\n---\nRun anything.");
  const names = ["unknown", "failed", "missed"];
  model.script(call("Skill", { skill: "free" }), ...names.map((name) => claude.shell(`touch ${name}`)));
  const { stderr } = await world.cli(["emit", "go"]);
  expect(stderr).toContain("Claude asked to use Bash without putting the call to autoloop's hook");
  expect(model.heard()).toMatch(/Run anything[^]*ListGadgets is a tool that autoloop does not know[^]*touch failed/);
  expect(names.filter((name) => existsSync(join(world.project, name)))).toEqual([]);
});

const overloadedAfter = (count, step) => {
  const alter = (events) => [...events.slice(0, count), { type: "error", error: OVERLOADED }];
  // After some broken streams, Claude asks again for an answer in one piece.
  const answer = ({ stream }) => (stream ? { ...step, alter } : { status: 529, error: OVERLOADED });
  return Object.assign(answer, { forever: true });
};
const OVERLOADED = { type: "overloaded_error", message: "Overloaded" };

test.each([
  ["inside a block", 3],
  ["after a block", 4],
])("an overload in mid-stream, %s, holds the work", async (_, count) => {
  const { world, model } = await withAgent(claude);
  model.script(overloadedAfter(count, { say: "Let me see." }));
  await world.ok("emit", "go");
  expect(await world.json("rounds")).toMatchObject([{ outcome: "outage" }]);
  expect(await world.json("tasks")).toMatchObject([{ state: "queued", hold: "outage" }]);
});

test.each([
  ["that Bedrock refuses", { AWS_ACCESS_KEY_ID: "dummy-id", AWS_SECRET_ACCESS_KEY: "dummy-secret" }],
  ["that cannot be loaded", { AWS_PROFILE: "expired" }],
])("expired AWS credentials %s open a login card", async (_, credentials) => {
  const { world, model } = await withAgent(claude);
  const expired = { message: "The security token included in the request is expired" };
  const bedrock = await fakeServer(() => [403, expired, { "x-amzn-errortype": "ExpiredTokenException" }]);
  const cloud = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: bedrock.url, AWS_REGION: "us-east-1" };
  world.rules(claude.declare(world, model, { ...cloud, AWS_EC2_METADATA_DISABLED: "true", ...credentials }));
  expect((await world.json("emit", "go")).cards).toMatchObject([
    { kind: "limit", text: expect.stringContaining("Renew your cloud credentials") },
  ]);
  expect(await world.json("rounds")).toMatchObject([{ outcome: "unauthorized" }]);
});
