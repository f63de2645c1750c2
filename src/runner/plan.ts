import type { CardId, EventId, TaskId } from "../core/ids.js";
import type { Transcript } from "../core/results.js";
import type { Access, Agent, SecretRef } from "../core/rules.js";

export interface ContextEvent {
  id: EventId;
  source: string;
  type: string;
  subject: string | null;
  actor: string | null;
  data: unknown;
}

export interface ContextAnswer {
  card: CardId;
  title: string;
  /** Which of the options was chosen, counted from 1. */
  position?: number;
  option?: string;
  text?: string;
  by: string;
}

/** What a round is told. It is data only, and the one way that an event's text reaches an agent. */
export interface Context {
  task: TaskId;
  /** Counted within the task. */
  round: number;
  /** When this rule last finished a task. */
  lastDoneAt: string | null;
  answers: ContextAnswer[];
  timer?: { note?: string };
  /** Why the last reply could not be read. */
  replyError?: string;
  events: ContextEvent[];
  /** What went before, for a new session in a task that has already begun. */
  recap?: { rounds: { outcome?: string; summary?: string }[]; answers: ContextAnswer[]; events: ContextEvent[] };
}

/** One round, as a value that can travel. It names secrets but holds none. */
export interface Plan {
  agent: Agent;
  session: { id: string; transcript?: Transcript };
  cwd: string;
  prompt?: string;
  skill?: string;
  access: Access;
  env: Record<string, SecretRef>;
  emits: string[];
  roundTimeMs: number;
  keepsDirectory: boolean;
  context: Context;
}

/** A plan, with what the machine that runs it adds. It goes to the runner through a pipe, never to the disk. */
export interface Launch {
  plan: Plan;
  home: string;
  folder: string;
  /** The values of `plan.env`. */
  env: Record<string, string>;
  /** Values that must not appear in the result. */
  secrets: string[];
}
