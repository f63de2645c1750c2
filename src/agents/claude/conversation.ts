// One round with Claude Code, over the control protocol that its Agent SDK speaks on standard input and output.
import { randomUUID } from "node:crypto";
import type { Usage } from "../../core/rounds/results.js";
import type { RunningProcess } from "../../system/process.js";
import { asText } from "../../text/json.js";
import type { AgentEnding, AgentRound, StartOptions } from "../agent.js";
import { BackgroundWork } from "../background-work.js";
import { endedEarly, EXIT_GRACE_MS, usageSince } from "../endings.js";
import { objectAt, type JsonObject } from "../json.js";
import { classifyResult, type ProviderHints } from "./failures.js";
import { skillRootsAbove } from "./instructions.js";
import { REQUESTS } from "./protocol.js";
import { ClaudeSteering } from "./steering.js";
import {
  progressLines,
  readLine,
  recordEvent,
  sessionTotals,
  type ControlRequest,
  type ResultEvent,
} from "./stream.js";
import { ToolHook } from "./tool-hook.js";

/** The settings that keep a repository's skills, commands and agents from getting round the gate. */
export const GUARD_SETTINGS = {
  // autoloop's own hooks are callbacks, which this setting leaves on.
  disableAllHooks: true,
  disableSkillShellExecution: true,
  // `ask` outranks a skill's `allowed-tools` and an agent's `permissionMode`, so a call that skips the hook cannot run.
  permissions: { ask: ["*"] },
};

/** autoloop's hooks. A call of the `prompt` hook proves that Claude has loaded them. */
const HOOKS = {
  UserPromptSubmit: [{ hookCallbackIds: ["prompt"] }],
  PreToolUse: [{ hookCallbackIds: ["gate"], onFailure: "block" }],
};

/** The `prompt` hook's answer that keeps a message from the model and out of its session. */
const TOO_LATE = { decision: "block", reason: "The round has ended. The message goes to the next round." };

export const NO_HOOKS =
  "Claude did not load autoloop's hook, so it was not allowed to run. A managed policy may forbid hooks";
const NO_SETTINGS = "Claude did not take the settings that turn off a repository's hooks, so it was not allowed to run";

export class ClaudeConversation {
  private readonly agent: RunningProcess;
  private readonly hook: ToolHook;
  private readonly steering: ClaudeSteering;
  private readonly pendingRequests = new Map<string, (response?: JsonObject) => void>();
  private readonly skillRoots = new Set<string>();
  private readonly hints: ProviderHints = {};
  private hasHooks = false;
  private isSubscription?: boolean;
  private inBackground: string[] = [];
  private readonly background = new BackgroundWork();
  /** The tokens and dollars of the whole session so far. */
  private totals?: Usage;
  private ended?: AgentEnding;
  private failure?: string;

  /** `isBilled`: the login is paid for by use, even if Claude finds no API key. */
  constructor(
    private readonly round: AgentRound,
    private readonly isBilled: boolean,
    start: Omit<StartOptions, "onLine">,
  ) {
    this.hook = new ToolHook(round);
    this.steering = new ClaudeSteering(round.steering, (text, uuid) => this.say(text, uuid));
    this.agent = round.start({ ...start, onLine: (line) => this.receive(line) });
  }

  /** Sends the prompt, and answers Claude's requests until Claude has exited. */
  async run(): Promise<AgentEnding & { usage?: Usage; totals?: Usage }> {
    void this.begin();
    const exit = await this.agent.exited;
    return { ...(this.ending() ?? endedEarly("Claude", exit)), usage: this.usage, totals: this.totals };
  }

  private get usage(): Usage | undefined {
    return usageSince(this.totals, this.round.transcript?.totals);
  }

  private async begin(): Promise<void> {
    await this.request({ subtype: "initialize", hooks: HOOKS });
    // Check that the settings took effect: one value of a wrong type makes Claude silently drop all of them.
    const effective = objectAt(await this.request({ subtype: "get_settings" }), "effective");
    if (this.ended) return;
    if (!effective.disableAllHooks || !effective.disableSkillShellExecution) return this.fail(NO_SETTINGS);
    this.say(this.round.prompt);
  }

  private say(content: string, uuid?: string): void {
    this.send({ type: "user", uuid, message: { role: "user", content } });
  }

  private turnEnded(result: ResultEvent): void {
    this.totals = sessionTotals(result, this.isSubscription) ?? this.totals;
    if (this.ended) return this.endInput();
    const ending = classifyResult(result, this.round.fence, this.usage, this.hints);
    // A message came as the model was replying. Claude begins a turn for it, whose reply takes this one's place.
    if (ending.kind === "replied" && this.steering.hasWaiting && !this.hook.isOver) return;
    const next = this.hook.isOver ? ending : this.background.after(ending, result.structured_output === undefined);
    if (typeof next === "string") return this.say(next);
    this.ended = next;
    this.steering.close();
    this.endInput();
    void this.agent.endWithin(EXIT_GRACE_MS);
  }

  /** The input stays open while a message waits, because the `prompt` hook has yet to turn that message away. */
  private endInput(): void {
    if (!this.steering.hasWaiting) this.agent.endInput();
  }

  private ending(): AgentEnding | undefined {
    const { questions } = this.hook;
    if (this.failure) return { kind: "failed", error: this.failure };
    if (questions) return { kind: "replied", reply: { outcome: "done", questions } };
    if (this.ended?.kind !== "replied" || this.inBackground.length === 0) return this.ended;
    return { kind: "failed", error: `Claude replied while this still ran: ${this.inBackground.join("; ")}` };
  }

  private receive(line: string): void {
    const event = readLine(line);
    if (!event) return;
    for (const note of progressLines(event)) this.round.progress(note);
    recordEvent(event, this.round.recorder);
    this.steering.follow(event);
    if (event.type === "control_request") void this.answer(event);
    if (event.type === "control_response")
      this.pendingRequests.get(event.response.request_id)?.(event.response.response);
    if (event.type === "unreadable" && ["control_request", "control_response", "result"].includes(event.name))
      this.fail(`Claude sent a ${event.name} that autoloop cannot read`);
    if (event.type === "init" && !this.hasHooks) this.fail(NO_HOOKS);
    if (event.type === "init" && event.apiKeySource === "none" && !this.isBilled) this.isSubscription = true;
    if (event.type === "api_retry") this.hints.retriedFor = event.error;
    if (event.type === "assistant") this.hints.error = event.error;
    if (event.type === "rate_limit_event" && event.rate_limit_info.status === "rejected")
      this.hints.resetsAt = event.rate_limit_info.resetsAt && event.rate_limit_info.resetsAt * 1000;
    if (event.type === "background_tasks_changed" && !this.ended)
      this.inBackground = event.tasks.filter(({ ambient }) => !ambient).map(({ description }) => description);
    if (event.type === "result") this.turnEnded(event);
  }

  private readonly answers: Record<(typeof REQUESTS)[number], (request: JsonObject) => object | Promise<object>> = {
    hook_callback: async ({ callback_id: hook, input }) => {
      this.hasHooks = true;
      if (hook === "prompt") return this.steering.isClosed ? TOO_LATE : {};
      this.hints.retriedFor = undefined;
      const { output, allowed } = this.hook.answer(input);
      if (this.hook.isOver) this.steering.close();
      if (this.hook.questions) void this.agent.endWithin(EXIT_GRACE_MS);
      if (allowed) this.background.note(allowed);
      if (allowed && "paths" in allowed) await this.loadSkillsAbove(allowed.paths);
      return output;
    },
    can_use_tool: ({ tool_name: name, tool_use_id: id }) => {
      if (this.hook.allowedIds.has(id)) return { behavior: "allow" };
      this.fail(`Claude asked to use ${asText(name)} without putting the call to autoloop's hook`);
      return { behavior: "deny", message: "The gate has not seen this call.", interrupt: true };
    },
    // An MCP server's question is declined. The model sees that in its call's result, and can then ask a person.
    elicitation: ({ mcp_server_name: server, message }) => {
      this.round.progress(`Declined a request of the MCP server ${asText(server)} for input: ${asText(message)}`);
      return { action: "decline" };
    },
  };

  private async answer({ request_id, request }: ControlRequest): Promise<void> {
    const known = REQUESTS.find((name) => name === request.subtype);
    if (!known) return this.fail(`Claude made a request that autoloop does not know: ${request.subtype}`);
    if (this.failure) return;
    const response = await this.answers[known](request);
    this.send({ type: "control_response", response: { subtype: "success", request_id, response } });
  }

  /** Tells Claude about the skills of the packages that hold `paths`. Outside a round, Claude finds them by itself. */
  private async loadSkillsAbove(paths: string[]): Promise<void> {
    for (const directory of paths.flatMap((path) => skillRootsAbove(path, this.round.cwd))) {
      if (this.skillRoots.has(directory)) continue;
      this.skillRoots.add(directory);
      await this.request({ subtype: "register_repo_root", directory, reload_skills: true });
    }
  }

  /** Sends a control request and returns Claude's response, or `undefined` if Claude answers with an error. */
  private request(request: JsonObject): Promise<JsonObject | undefined> {
    return new Promise((resolve) => {
      const id = randomUUID();
      this.pendingRequests.set(id, resolve);
      this.send({ type: "control_request", request_id: id, request });
    });
  }

  private send(message: object): void {
    this.agent.write(`${JSON.stringify(message)}\n`);
  }

  private fail(error: string): void {
    this.failure ??= error;
    void this.agent.endWithin(0);
  }
}
