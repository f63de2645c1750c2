import type { Proposal } from "../actions/proposal.js";
import type { EventInput } from "../events/rows.js";
import type { ProposedTodo } from "../goals/rows.js";
import type { NetworkHost } from "../network/hosts.js";
import type { HandOver, ReviewReport } from "../reviews/rows.js";
import type { Verification } from "../verification/rows.js";
import type { UnmetRequirement, WorkspaceConcern, WorkspaceReport } from "./workspace.js";

/** The most options that a question card can have. */
export const MAX_OPTIONS = 25;

export interface Question {
  title: string;
  text?: string;
  options: string[];
  /** Set if the agent asks to reach these hosts. The title and the text are then its reason. */
  hosts?: NetworkHost[];
}

/** What a round has used. A missing number is unknown, which is not the same as zero. */
export interface Usage {
  tokens?: number;
  /** How many of the tokens the model wrote. */
  outputTokens?: number;
  usd?: number;
  /** `usd` is an estimate. Unless it is `billed`, it is only what work under a subscription would have cost. */
  estimated?: boolean;
  /** The estimate is of money that is really spent, so it counts against dollar limits. */
  billed?: boolean;
  /** The models that the estimate had no price for. */
  unlisted?: UnlistedModel[];
}

export interface UnlistedModel {
  model: string;
  /** The model whose price was used instead. If there is none, this model's tokens are left out of `usd`. */
  pricedAs?: string;
}

/** An agent's reply, after validation. */
export interface Reply {
  outcome: "done" | "nothing" | "failed";
  summary?: string;
  questions?: Question[];
  action?: Proposal;
  later?: { afterMs: number; note?: string };
  notice?: { title: string; text?: string; key?: string };
  events?: Pick<EventInput, "type" | "key" | "subject" | "data">[];
  todos?: ProposedTodo[];
  lesson?: string;
  /** A reviewer's verdict. An empty list approves the work. */
  objections?: string[];
}

/** The provider does not serve the agent just now: no network, a rate or usage limit, or trouble on its side. */
export interface ProviderUnavailable {
  kind: "offline" | "limited" | "outage";
  error: string;
  resetsAt?: number;
}

export type RoundEnding =
  | { kind: "replied"; reply: Reply }
  | { kind: "malformed" | "failed" | "transient" | "unauthorized" | "not-started" | "blocked"; error: string }
  | ProviderUnavailable
  | { kind: "session-lost" | "timed-out" | "stopped" | "lost" };

/** The agent CLI's own record of a session. The next round passes its `id` to the CLI to resume that session. */
export interface Transcript {
  id: string;
  /** The session's totals as the CLI last reported them. The next round's usage is the difference from these. */
  totals?: Usage;
}

export type RoundResult = RoundEnding &
  WorkspaceReport & {
    tookMs?: number;
    /** For an attachment: the workspace's files or commit have changed. */
    isChanged?: boolean;
    /** Tells a `runLoop` which input this round worked on. */
    label?: string;
    verification?: Verification;
    handOver?: HandOver;
    review?: ReviewReport;
    /** Set if a round did not start or was blocked for a reason that a person must decide on. */
    concern?: WorkspaceConcern;
    /** Why the round had no sandbox. Only `"sandbox": "auto"` lets a round start when the sandbox does not work. */
    unconfined?: string;
    proof?: ProofReport;
    refusedHosts?: NetworkHost[];
    /** The number of the last message that the model has answered to, for an agent that keeps a transcript. */
    heard?: number;
    transcript?: Transcript;
    usage?: Usage;
  };

/** Whether the agent's CLI obeyed the gate when tested with a scripted model. If not, the round did not start. */
export type ProofReport =
  | { verdict: "passed" }
  | { verdict: "failed"; lack: UnmetRequirement; summary: string }
  /** `stamp` changes when `program` is installed anew. */
  | { verdict: "inconclusive"; program: string; stamp: string; cause: string };

export type Outcome =
  Reply["outcome"] | "asked" | "proposed" | "later" | "detached" | Exclude<RoundEnding["kind"], "replied">;

export function outcomeOf(ending: RoundEnding): Outcome {
  if (ending.kind !== "replied") return ending.kind;
  if (ending.reply.action) return "proposed";
  if (ending.reply.questions?.length) return "asked";
  return ending.reply.later ? "later" : ending.reply.outcome;
}

/** Whether the agent worked through its input and replied. If not, the next round gets that input again. */
export function hasReturned(outcome: Outcome): boolean {
  return ["done", "nothing", "failed", "asked", "proposed", "later", "malformed"].includes(outcome);
}

/** Whether a round ended before its agent got to work, so that it counts against no budget. */
export function isUncharged(outcome: Outcome, usage?: Usage): boolean {
  return (
    ["offline", "limited", "outage", "unauthorized", "not-started"].includes(outcome) && !usage?.tokens && !usage?.usd
  );
}

export function isUnavailable(ending: RoundEnding): ending is ProviderUnavailable {
  return ["offline", "limited", "outage"].includes(ending.kind);
}
