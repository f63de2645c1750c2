import type { Proposal } from "./actions.js";
import type { ProposedTodo } from "./goals/rows.js";

export interface Question {
  title: string;
  text?: string;
  options: string[];
}

/** A missing number is unknown, which is not zero. */
export interface Usage {
  tokens?: number;
  /** How many of the tokens the model wrote. */
  outputTokens?: number;
  usd?: number;
  /** It ran under a subscription, so `usd` is what it would have cost. */
  estimated?: boolean;
}

export interface EmittedEvent {
  type: string;
  key?: string;
  subject?: string;
  data?: unknown;
}

/** An agent's reply, already checked. */
export interface Reply {
  outcome: "done" | "nothing" | "failed";
  summary?: string;
  questions?: Question[];
  action?: Proposal;
  later?: { afterMs: number; note?: string };
  notice?: { title: string; text?: string; key?: string };
  events?: EmittedEvent[];
  todos?: ProposedTodo[];
  lesson?: string;
}

/** What `verify` said of work that the agent called done. */
export interface Verification {
  exitCode: number;
  output: string;
  commit?: string;
  /** The files that were checked differ from that commit. */
  uncommitted?: boolean;
  /** Equal for two attempts that made the same thing and failed in the same way. */
  signature: string;
}

/** The provider does not serve the agent just now: no network, a rate or usage limit, or trouble on its side. */
export interface Unavailable {
  kind: "offline" | "limited" | "outage";
  error: string;
  resetsAt?: number;
}

export type Ending =
  | { kind: "replied"; reply: Reply }
  | { kind: "malformed" | "failed" | "transient" | "unauthorized" | "not-started" | "blocked"; error: string }
  | Unavailable
  | { kind: "session-lost" | "timed-out" | "stopped" | "lost" };

/** What the agent's own program knows of a session. */
export interface Transcript {
  id: string;
  /** The running totals that it last reported, from which the next round's share follows. */
  totals?: Usage;
}

/** What became of a task's clone. */
export interface CloneReport {
  /** Where its commits are in the user's repository, if it made any. */
  branch?: string;
  commit?: string;
  /** The clone's path, if it has work that is on no branch of the user's repository. */
  unsaved?: string;
}

export type RoundResult = Ending & {
  tookMs?: number;
  /** Tells a `runLoop` which input this round worked on. */
  label?: string;
  verification?: Verification;
  clone?: CloneReport;
  /** All that the task has changed, as a patch. Only where a person may be asked next. */
  diff?: string;
  /** Why there was no sandbox, although the rules did not turn it off. */
  unconfined?: string;
  transcript?: Transcript;
  usage?: Usage;
  /** Whether the task has left uncommitted changes in a git directory. */
  keepsDirectory?: boolean;
};

export type Outcome = Reply["outcome"] | "asked" | "proposed" | "later" | Exclude<Ending["kind"], "replied">;

export function outcomeOf(ending: Ending): Outcome {
  if (ending.kind !== "replied") return ending.kind;
  if (ending.reply.action) return "proposed";
  if (ending.reply.questions?.length) return "asked";
  return ending.reply.later ? "later" : ending.reply.outcome;
}

/** Whether the agent worked through its input. If not, the next round gets that input again. */
export function hasReturned(outcome: Outcome): boolean {
  return ["done", "nothing", "failed", "asked", "proposed", "later", "malformed"].includes(outcome);
}

/** Whether no agent got to work, so that the round counts against no budget. */
export function isFree(outcome: Outcome, usage?: Usage): boolean {
  return (
    ["offline", "limited", "outage", "unauthorized", "not-started"].includes(outcome) && !usage?.tokens && !usage?.usd
  );
}

export function isUnavailable(ending: Ending): ending is Unavailable {
  return ["offline", "limited", "outage"].includes(ending.kind);
}
