import type { z } from "zod";
import type { Ending, Transcript, Usage } from "../core/results.js";
import type { ToolCall, Verdict } from "../gate/gate.js";

export type Environment = Record<string, string>;

export interface Exit {
  exitCode?: number;
  signal?: string;
  /** The end of its standard error. */
  errorOutput: string;
}

export interface AgentProcess {
  write(text: string): void;
  endInput(): void;
  /** Resolves when it, and all that it started, is gone and its output is read. */
  exited: Promise<Exit>;
  /** Gives it this long to leave by itself, then ends it. */
  endWithin(graceMs: number): Promise<Exit>;
}

/** All that the runner gives an adapter for one round. */
export interface Turn {
  program: string[];
  model?: string;
  cwd: string;
  env: Environment;
  prompt: string;
  /** The unguessable label of the fenced block that holds the reply. */
  fence: string;
  replyFile: string;
  /** A folder for this round's small files, which the agent can read. */
  roundFolder: string;
  /** A folder that lasts as long as the session. It is not made until an adapter needs it. */
  sessionFolder: string;
  /** The session to resume, if any. */
  transcript?: Transcript;

  start(
    argv: string[],
    env: Environment,
    onLine: (line: string) => void,
    onErrorLine?: (line: string) => void,
  ): AgentProcess;
  judge(call: ToolCall): Verdict;
  progress: (line: string) => void;
  /** Saves the session's id at once, so that a retry finds it even if this runner dies. */
  keepTranscript(id: string): void;
  /** Keeps a login's secrets out of the result and the output. */
  conceal(values: string[]): void;
}

export type TurnResult = Ending & { transcript?: Transcript; usage?: Usage };

/** One command-line agent: how it is declared, started, and understood. */
export interface AgentKind {
  options: z.ZodRawShape;
  program?: string[];
  repliesBy: "file" | "tool" | "fence" | "return";
  /** Variables of its own login, which it gets without being named. */
  inherits?: string[];
  /** Absent for a function agent, which runs in its program's own process. */
  run?(turn: Turn): Promise<TurnResult>;
}
