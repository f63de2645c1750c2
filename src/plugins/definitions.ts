// What a plugin defines. These types are public: a change that breaks a plugin needs a new `API_VERSION`.
import type { z } from "zod";
import type { AgentRound } from "../agents/agent.js";
import type { ChannelConnection, ChannelKind } from "../channels/channel.js";
import type { Usage } from "../core/rounds/results.js";
import type { PollContext, SourceContext, SourceEvent, WebhookHandler, WebhookRequest } from "../sources/source.js";
import type { AgentSample, ChannelSample, SourceSample } from "./samples.js";

/** The version of the plugin API that this autoloop has. */
export const API_VERSION = 1;

interface Common<Settings extends z.ZodObject> {
  /** The version that the plugin was written for. Write the number, so that a later autoloop can tell. */
  apiVersion: 1;
  /** The kind's name in rules: lower-case letters, digits and hyphens. */
  use: string;
  settings: Settings;
  /** The settings that are secrets. Rules may give them as `env:NAME`, and their values are masked everywhere. */
  secretKeys?: string[];
}

export type PluginEvent = Pick<SourceEvent, "type" | "key" | "subject" | "actor" | "data" | "subjectState" | "quiet">;

export interface PluginHook extends Pick<WebhookHandler, "findAuthError" | "storedStatus"> {
  /** Turns an authentic request into events. Throws a `RequestError` if the request is malformed. */
  parse(request: WebhookRequest): PluginEvent[];
}

export interface PluginPoller {
  everyMs: number;
  /** Polls once, and throws a `ServiceError` on failure. Each batch is stored before the next is asked for. */
  poll(context: PollContext): AsyncGenerator<{ events: PluginEvent[]; cursor?: { name: string; value: unknown } }>;
}

export interface SourceDefinition<Settings extends z.ZodObject = z.ZodObject> extends Common<Settings> {
  /** With `alerts`, the source's rules get the defaults of alert sources. */
  family?: "alerts";
  /** Set if `open` returns a poller, and not a hook. */
  polls?: boolean;
  /** Builds the adapter. It is called again when the settings change, so it must start nothing. */
  open(settings: z.output<Settings>, context: Omit<SourceContext, "env">): { hook?: PluginHook; poller?: PluginPoller };
  sample?: SourceSample;
}

export interface PluginRound extends Pick<
  AgentRound,
  "cwd" | "env" | "prompt" | "sessionFolder" | "gateway" | "start" | "judge" | "recorder" | "progress"
> {
  /** The command that starts the agent's program: the definition's, unless the rules name another. */
  program: string[];
  model?: string;
  /** The session to resume: the `sessionId` that an earlier round of the task returned. */
  sessionId?: string;
  /** Aborts when the round is stopped or out of time. autoloop itself ends the programs from `start`. */
  signal: AbortSignal;
}

export type PluginRoundResult = { sessionId?: string; usage?: Pick<Usage, "tokens" | "outputTokens" | "usd"> } & (
  | /** `message` is the model's last message, in which autoloop finds the reply that the prompt asked for. */
    { kind: "replied"; message: string }
  | { kind: "failed" | "transient" | "unauthorized" | "offline" | "limited" | "outage"; error: string }
  | { kind: "session-lost" }
);

export interface AgentDefinition<Settings extends z.ZodObject = z.ZodObject> extends Common<Settings> {
  program: string[];
  /** Runs one round. Only what it starts through `round.start` is in the sandbox. */
  run(round: PluginRound, settings: z.output<Settings>): Promise<PluginRoundResult>;
  sample?: AgentSample;
}

export interface ChannelDefinition<Settings extends z.ZodObject = z.ZodObject>
  extends Common<Settings>, Pick<ChannelKind, "keepsAnswers" | "capabilities" | "rates"> {
  answeredBy: Exclude<ChannelKind["answeredBy"], "owner">;
  /** Builds the connection. It must not call the service yet. */
  connect(settings: z.output<Settings>): ChannelConnection;
  sample?: ChannelSample;
}

export interface Definitions {
  source: SourceDefinition & { seam: "source" };
  agent: AgentDefinition & { seam: "agent" };
  channel: ChannelDefinition & { seam: "channel" };
}

export type Seam = keyof Definitions;
export type Definition = Definitions[Seam];
