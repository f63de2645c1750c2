import type { ApprovalRequest } from "../actions/proposal.js";
import type { EarlyExpiry } from "../clock/facts.js";
import type { ProposedTodo } from "../goals/rows.js";
import type { ActionId, CardId, ChainId, EventId, TaskId, TodoId } from "../ids.js";
import type { Condition } from "../limits/rows.js";
import type { NetworkHost } from "../network/hosts.js";
import type { OutsideQuestion, OutsideText } from "../outside/types.js";
import type { LostFacts } from "../restore/facts.js";
import type { Opinion } from "../reviews/rows.js";
import type { UnmetRequirement, WorkspaceConcern, WorkspaceNotice } from "../rounds/workspace.js";
import type { PullWait } from "../pulls/rows.js";
import type { Question } from "../rounds/results.js";
import type { RulesProblem } from "../rules/settings.js";
import type { ChangedTests } from "../verification/rows.js";

/** The rule that has used most of the home's daily dollars or tokens, and how much it used. */
export interface Spender {
  rule: string;
  used: number;
}

export type LimitTopic =
  | { about: "hops" | "chain-rounds"; chain: ChainId; limit: number }
  | { about: "subject-rate"; subject: string; source?: string; limit: number }
  | { about: "round-time"; task: TaskId; limitMs: number }
  | ({ about: "condition"; task: TaskId } & Condition)
  /** `scope` is a rule's name or `EVERY_RULE`. The limit resets at `until`, which is midnight. */
  | ({ about: "daily"; scope: string; date: string; until: number; spender?: Spender } & Condition)
  | { about: "goal-stalled"; goal: string; setbacks: number }
  | { about: "not-published" | "not-landed"; task: TaskId; error: string }
  /** `tries` is set if the pull request is not late, but has been updated that often with no merge. */
  | {
      about: "checks-late";
      task: TaskId;
      url: string;
      limitMs: number;
      checks: string[];
      waitsFor?: PullWait[];
      tries?: number;
    }
  /** With `consent`, a `continue` is remembered under that key, so the question is asked only once. */
  | (WorkspaceConcern & { task: TaskId; consent?: string })
  | { about: "login"; agent: string; error: string }
  | { about: "not-started"; rule: string; error: string }
  | { about: "action-unknown"; task: TaskId; command: string; error?: string; isDoubted?: boolean };

export type NoticeTopic =
  | { about: "message"; title: string; text?: string }
  /** `paused` names the rules that were already paused one by one before the restore. */
  | { about: "restored"; takenAt: number; paused: string[]; lost?: LostFacts }
  | { about: "clock"; from: number; to: number; expiries?: EarlyExpiry[] }
  | { about: "rules-rejected"; problems: RulesProblem[] }
  | { about: "lacking"; lack: UnmetRequirement }
  | { about: "ungated"; agent: string; lack: UnmetRequirement }
  | { about: "unproved"; agent: string; program: string; cause: string }
  | { about: "source-trouble"; source: string; error: string }
  | { about: "plugin-trouble"; plugin: string; error: string }
  | { about: "goal-finished"; goal: string; todos: number }
  | { about: "look-up-failed"; source: string; error: string; event: EventId }
  | { about: "pull-unseen"; error: string }
  /** A pull request could not be taken out of its merge queue. Without `error`, the queue had merged it already. */
  | { about: "not-dequeued"; url: string; error?: string }
  | { about: "thread-trouble"; source: string; subject: string; error: string }
  | { about: "crowded"; limit: number }
  | { about: "overflow"; latest: NoticeTopic }
  | ({ about: "outside-notice" } & OutsideText)
  /** Stands for many outside notices, and holds the latest. */
  | ({ about: "outside-overflow" } & OutsideText)
  /** The outside question `card` was answered after the rule that it was to start had been removed. */
  | { about: "rule-gone"; rule: string; card: CardId }
  | { about: "no-sandbox"; cause: string }
  | { about: "no-price"; agent: string; model: string; pricedAs?: string }
  | { about: "action-cut-off"; command: string }
  | { about: "clone-kept"; path: string; error?: string; refusal?: string }
  | WorkspaceNotice
  | ({ about: "tests-changed" } & ChangedTests)
  | { about: "review"; opinion: Opinion }
  | { about: "session-lost" }
  /** `left` names the files that the task changed in place and did not commit. */
  | { about: "task-failed"; error?: string; failures: number; left?: string[]; mayRetry?: boolean }
  | { about: "recovered"; failures: number }
  | {
      about: "result";
      outcome: "done" | "nothing";
      subject?: string;
      summary?: string;
      branch?: string;
      url?: string;
      files?: string[];
      refusedHosts?: string[];
    }
  | { about: "outage"; agent: string; error: string; resetsAt?: number; fallbacks?: { rule: string; agent: string }[] }
  | { about: "hosts-refused"; hosts: NetworkHost[]; options: string[] }
  | { about: "events-refused"; types: string[] };

/** What a card is about, as data. `wording/` turns it into sentences. */
export type Topic =
  | ({ kind: "question"; about: "question" } & Question)
  | ({ kind: "question"; about: "todo"; goal: string; todo: TodoId } & Question)
  | { kind: "question"; about: "plan"; goal: string; objective: string; todos: ProposedTodo[]; options: string[] }
  | { kind: "question"; about: "hosts"; hosts: NetworkHost[]; why?: string; options: string[] }
  | { kind: "question"; about: "test"; channel: string; options: string[] }
  | ({ kind: "question"; about: "outside-question" } & OutsideQuestion)
  | ({ kind: "approval"; about: "approval"; action: ActionId } & ApprovalRequest)
  | ({ kind: "limit" } & LimitTopic)
  | ({ kind: "notice" } & NoticeTopic);

export function optionsOf(topic: Topic): string[] {
  if (topic.kind === "question" || topic.about === "hosts-refused") return topic.options;
  if (topic.about === "task-failed" && topic.mayRetry) return ["retry"];
  if (topic.kind === "approval") return ["approve", "reject"];
  if (topic.about === "daily" && topic.spender) return ["continue", "stop", continueWithoutOption(topic.spender)];
  return topic.kind === "limit" ? ["continue", "stop"] : [];
}

/** Whether the card is a goal's own or an outside question. No task waits for such a decision. */
export function holdsNoTask(topic: Topic): boolean {
  return "goal" in topic || topic.about === "outside-question";
}

/** The option that pauses the home's biggest spender, and grants the other rules one more allowance. */
export function continueWithoutOption({ rule }: Spender): string {
  return `continue without ${rule}`;
}

/** The hosts that a card's `always` would write to its rule. */
export function hostsOf(topic: Topic): NetworkHost[] | undefined {
  return topic.about === "hosts" || topic.about === "hosts-refused" ? topic.hosts : undefined;
}
