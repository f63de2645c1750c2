import { randomBytes } from "node:crypto";
import { appendFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentEnding, AgentKind, AgentResult, AgentRound, Steering } from "../agents/agent.js";
import { EXIT_GRACE_MS } from "../agents/endings.js";
import type { RoundEnding, RoundResult } from "../core/rounds/results.js";
import type { Agent } from "../core/rules/rule.js";
import type { Gateway } from "../network/gateway.js";
import type { SandboxView } from "../sandbox/view.js";
import { resolveSecretRefs } from "../system/environment.js";
import { findProgram } from "../system/files.js";
import { makeFolder } from "../system/home.js";
import type { ProcessExit } from "../system/process.js";
import { messageOf } from "../text/errors.js";
import { describeRefusedHost } from "../wording/network.js";
import type { ConfineOptions } from "../workspace/sandbox-view.js";
import { startConfined, type Shell } from "./commands.js";
import { LentLogin, renewLogin } from "./lent-login.js";
import { sanitizeOutput, type Reporter } from "./output-sanitizer.js";
import type { RoundLaunch } from "./plan.js";
import { writePrompt } from "./prompt.js";
import type { CallJudge } from "./proposals.js";
import { Recorder } from "./recorder.js";
import type { RunFolder } from "./run-folder.js";
import { findSkill } from "./skills.js";
import { assertSandboxStillWorks } from "./workspaces.js";

export type RunnableKind = AgentKind & Required<Pick<AgentKind, "run">>;

/** Runs an agent's adapter for one round. It confines what the adapter starts, and puts the agent's calls to `judge`. */
export async function runAgent(
  { plan, values }: RoundLaunch,
  kind: RunnableKind,
  {
    shell,
    judge,
    folder,
    steering,
  }: { shell: Shell & Reporter; judge: CallJudge; folder: RunFolder; steering: Steering },
): Promise<RoundResult> {
  const { runtime, progress } = shell;
  const { cwd } = runtime;
  const { contextFile } = folder;
  const fence = `autoloop-${randomBytes(8).toString("hex")}`;
  const skill = plan.skill && findSkill(plan.skill, plan.workspace.directory);
  const refusalsFile = runtime.network.isConfined ? folder.refusalsFile : undefined;
  const namedEnv = resolveSecretRefs(plan.env, values);
  const ownEnv = { AUTOLOOP_CONTEXT: contextFile, AUTOLOOP_SESSION: plan.session.id };
  const endAgent = new AbortController();
  const logins: LentLogin[] = [];
  const recorder = new Recorder(shell, cwd);
  let [gateway, view, shown]: [Gateway?, SandboxView?, ConfineOptions?] = [];

  const round: AgentRound = {
    agent: plan.agent,
    cwd,
    root: runtime.root,
    directory: runtime.spec.directory,
    env: { ...runtime.env, ...runtime.withoutUsersTree(namedEnv), ...ownEnv },
    prompt: writePrompt(plan, { contextFile, repliesBy: kind.repliesBy, fence, skill, refusalsFile }),
    fence,
    replyFile: join(folder.replyFolder, "reply.json"),
    roundFolder: folder.exchange,
    get sessionFolder() {
      return makeFolder(join(runtime.home, "sessions", plan.session.id));
    },
    transcript: plan.session.transcript,
    isReview: plan.review?.role === "review",
    steering,
    recorder,
    progress,
    progressSoFar: shell.progressSoFar,
    sanitize: (printed) => sanitizeOutput(printed, shell.mask),
    canWrite: (path) => (view ??= runtime.view()).modeOf(path) === "write",
    resolveSecrets: (refs) => resolveSecretRefs(refs, values),
    keepTranscript: (id) => folder.saveCheckpoint({ transcript: { id } }),

    start({ argv, read = [], write: writable = [], fixed, keepsSession, ...options }) {
      const { env } = options;
      const { command, programs } = locatePrograms(argv, plan.agent, env.PATH, cwd);
      const write = [folder.replyFolder, ...(keepsSession ? [round.sessionFolder] : []), ...writable];
      const readable = [folder.exchange, ...(skill ? [dirname(skill)] : []), ...read];
      shown = { connection: gateway?.connect(env), write, read: readable, fixed, argv: programs, env };
      const signal = AbortSignal.any([shell.signal, endAgent.signal]);
      const child = startConfined(runtime, shown, { ...options, argv: command, cwd, signal });
      const tidy = (exit: ProcessExit) => ({ ...exit, errorOutput: round.sanitize(exit.errorOutput) });
      return { ...child, exited: child.exited.then(tidy), endWithin: (graceMs) => child.endWithin(graceMs).then(tidy) };
    },
    judge(call, why, id) {
      steering.noteAnswer();
      const isLate = judge.held !== undefined;
      const ruling = judge.judge(call, why);
      if (isLate) recorder.judged(id, call, "refused", "An earlier call of this round awaits approval");
      else if ("reason" in ruling) recorder.judged(id, call, ruling.ruling, ruling.reason);
      else recorder.judged(id, call, judge.held ? "held" : "allowed", judge.held?.objection.reason);
      // After a held call the adapter ends the round. This timer ends an agent that carries on regardless.
      if (ruling.ruling === "held") setTimeout(() => endAgent.abort(), EXIT_GRACE_MS).unref();
      return ruling;
    },
    lendLogin(file) {
      const login = new LentLogin(file, { ...round, renew: (isDue) => renewLogin(runtime, file, namedEnv, isDue) });
      logins.push(login);
      return login.begin();
    },
    conceal(secrets) {
      shell.addSecrets(secrets);
      runtime.network.maskSecrets(secrets);
    },
  };

  let result: AgentResult;
  try {
    round.gateway = gateway = await openAgentGateway(shell, folder, plan.agent);
    result = await kind.run(round);
  } catch (error) {
    result = { kind: "failed", error: messageOf(error) };
  }
  const { usage, transcript, ...ending } = logins.reduce((explained, login) => login.explain(explained), result);
  steering.close();
  endAgent.abort();
  gateway?.close();
  await Promise.all(logins.map((login) => login.end()));
  if (ending.kind === "failed" && !usage) assertSandboxStillWorks(runtime);
  return { ...toRoundEnding(ending, judge, (text) => runtime.explainFailure(text, shown)), usage, transcript };
}

/** Returns the command to start, and the programs and arguments (MCP servers' too) that the sandbox must show. */
function locatePrograms(argv: string[], { mcp = {} }: Agent, searchPath: string | undefined, cwd: string) {
  const servers = Object.values(mcp).flatMap((server) => ("command" in server ? [server.command] : []));
  // A clone's PATH leaves out the user's own checkout, which may be where the agent's program is installed.
  const [name = "", ...options] = argv;
  const isOnPath = name.includes("/") || findProgram(name, searchPath, cwd);
  const command = isOnPath ? argv : [findProgram(name, process.env.PATH, cwd) ?? name, ...options];
  const locate = ([program = "", ...args]: string[]) => [findProgram(program, searchPath, cwd) ?? program, ...args];
  return { command, programs: [command, ...servers].flatMap(locate) };
}

/** Adds hints to a failure, and has a reply's `action` held. After a held call, whatever the agent said is ignored. */
function toRoundEnding(ending: AgentEnding, judge: CallJudge, addHints: (failure: string) => string): RoundEnding {
  if (judge.held) return { kind: "replied", reply: { outcome: "done" } };
  if (ending.kind === "failed") return { ...ending, error: addHints(ending.error) };
  if (ending.kind !== "replied") return ending;
  const { request, ...reply } = ending.reply;
  if (reply.outcome === "failed" && reply.summary) reply.summary = addHints(reply.summary);
  if (request) judge.holdAction(request);
  return { kind: "replied", reply };
}

/**
 * Opens the agent's network gateway, and allows its MCP servers. Refused hosts go to the round's output and to a file
 * for the agent, whose tools may hide the proxy's reason. Returns `undefined` if the network is not confined.
 */
async function openAgentGateway({ runtime, progress }: Shell, folder: RunFolder, agent: Agent) {
  const gateway = await runtime.network.open({
    onError: progress,
    onRefusal(host) {
      const line = describeRefusedHost(host);
      progress(line);
      appendFileSync(folder.refusalsFile, `${line}\n`);
    },
  });
  if (!gateway) return undefined;
  gateway.trust(Object.values(agent.mcp ?? {}).flatMap((server) => ("url" in server ? server.url : [])));
  writeFileSync(folder.refusalsFile, "");
  return gateway;
}
