import type { z } from "zod";
import type { Reply, RoundEnding, Transcript, Usage } from "../core/rounds/results.js";
import type { Agent, SecretRef } from "../core/rules/rule.js";
import type { ToolCall } from "../gate/gate.js";
import type { Gateway } from "../network/gateway.js";
import type { Environment } from "../system/environment.js";
import type { ProcessOptions, RunningProcess } from "../system/process.js";
import type { RelayedTerminal } from "../system/terminal.js";
import type { ProofScript } from "./scripted-model/script.js";

type LineListeners = Pick<ProcessOptions, "onLine" | "onErrorLine" | "onUnfinishedLine">;

export interface StartOptions extends Pick<ProcessOptions, "argv" | "env" | "terminal">, LineListeners {
  /** Lets the program write to the session's folder. */
  keepsSession?: boolean;
  /** Further paths that the program needs to read. */
  read?: string[];
  /** Further paths that the program needs to write. */
  write?: string[];
  /** Paths that the program must not change, even inside a folder that it can write. */
  fixed?: string[];
}

/** A run of the unmodified CLI that renews the user's login and does nothing else. */
export interface RenewalCommand {
  argv: string[];
  env: Environment;
  input: string;
  /** Whether this line is the CLI's last output. If this is given, the CLI's input stays open until that line. */
  isFinished?: (line: string) => boolean;
  /**
   * Whether a line of output or errors says that the provider has refused the login for good. If this is given, a
   * renewal that fails without such a line counts as an outage of the provider.
   */
  isRefusal?: (line: string) => boolean;
}

/** The JSON file in which a CLI keeps the user's login. */
export interface LoginFile {
  path: string;
  /** The path at which the round's CLI looks for the file, relative to the session's folder. */
  name: string;
  /** Returns the part of the file's content that a round may see. */
  withoutRefreshToken(login: Record<string, unknown>): object;
  /** Returns the time from which the token should be renewed, or `undefined` if it cannot or need not be. */
  renewAt(login: Record<string, unknown>): number | undefined;
  /** Asked after a failed renewal. If it returns true, the round does not start. */
  hasExpired?(login: Record<string, unknown>): boolean;
  /** Returns the command that renews the login. The command will run in `folder`, which is empty. */
  renewal(folder: string): RenewalCommand;
}

/**
 * The decision on a call. After `refused` the agent is told why and goes on. After `held` the round must end. An
 * attachment gets `asked` in the place of `held`: the CLI must ask the person, and run the call only if they agree.
 */
export type Ruling = { ruling: "run" | "held" } | { ruling: "refused" | "asked"; reason: string };

export interface CallOutcome {
  output: string;
  failed?: boolean;
  exitCode?: number;
}

/** Takes what the model says and does, for the round's record. `id` is the agent's own id for a tool call. */
export interface RoundRecorder {
  /** Records a message of the model. With `mayBeCut`, the start of a secret at its end is left out. */
  message(text: string, mayBeCut?: boolean): void;
  /** Notes a call's tool and input. The call is recorded when it is judged, refused or finished. */
  announce(id: string, tool: string, input: unknown): void;
  /** Records an announced call that the adapter refuses without asking the gate. */
  refuse(id: string, reason: string): void;
  /** Records the result of an announced call. */
  finish(id: string, outcome: CallOutcome): void;
}

/** How an adapter gives a person's messages to its running program. An adapter that never opens it gets none. */
export interface Steering {
  /** From now on, calls `send` with each message that has come since the round began. `text` is for the model. */
  open(send: (id: string, text: string) => void): void;
  /** Leaves all further messages to the task's next round. */
  close(): void;
  /** Reports that the program has put a message into the model's conversation. */
  noteTaken(id: string): void;
  /** Reports that the model has written something, and so has read its prompt and the messages taken so far. */
  noteAnswer(): void;
}

/** All that the runner gives an adapter for one round. */
export interface AgentRound {
  agent: Agent;
  cwd: string;
  /** The top of the workspace that holds `cwd`. */
  root: string;
  /** The rule's own directory. It is `cwd`, unless the task works in a clone. */
  directory: string;
  env: Environment;
  prompt: string;
  /** The unguessable label of the fenced block that holds the reply. */
  fence: string;
  replyFile: string;
  /** A folder for this round's small files. The adapter can write there, and the agent can only read. */
  roundFolder: string;
  /** The agent's own state, kept for the whole session. Do not trust it: an earlier round can leave anything there. */
  sessionFolder: string;
  /** The session to resume, if any. */
  transcript?: Transcript;
  /** The round is a review, whose reply has `objections`. */
  isReview?: boolean;
  steering?: Steering;
  /** Lets the agent reach its provider, and keeps its API key outside. Absent where the network is not confined. */
  gateway?: Pick<Gateway, "trust" | "holdKey">;

  /** Starts a program in the sandbox. */
  start(start: StartOptions): RunningProcess;
  /** Whether the agent can write at `path`, whose links must already be resolved. */
  canWrite(path: string): boolean;
  /** Puts a tool call to the gate, and records it. `why` is the model's own reason for it, which a card shows. */
  judge(call: ToolCall, why?: string, id?: string): Ruling;
  recorder: RoundRecorder;
  /** Records plain output, or a remark of the adapter's own. */
  progress: (line: string) => void;
  /** Shows a line of plain output that has no line break yet. */
  progressSoFar: (text: string) => void;
  /** Returns a program's output as a terminal would show it, with secrets masked. */
  sanitize(printed: string): string;
  resolveSecrets(refs: Record<string, SecretRef>): Environment;
  /** Puts the login's short-lived token in the session's folder, and keeps it fresh until the round ends. */
  lendLogin(file: LoginFile): Promise<void>;
  /** Saves the session's id at once, so that a retry finds it even if this runner dies. */
  keepTranscript(id: string): void;
  /** Masks these secrets in the round's result and output from now on. */
  conceal(values: string[]): void;
}

/** A shell command that an agent's reply asks autoloop to run. */
export interface ActionRequest {
  command: string;
  why?: string;
}

/** How an adapter says that its round ended. A reply's `action` is a `request` here, until the runner has judged it. */
export type AgentEnding =
  | Exclude<RoundEnding, { kind: "replied" }>
  | { kind: "replied"; reply: Omit<Reply, "action"> & { request?: ActionRequest } };

export type AgentResult = AgentEnding & { transcript?: Transcript; usage?: Usage };

/** Says why no login was found (`missing`), and which variables or which command could supply one. */
type MissingLogin = { missing: string; variables: string[]; needsVariable?: boolean; command?: string };

/** What autoloop needs to check a built-in CLI: its tested version, how to find its login, and its proof. */
export interface Checkup {
  /** The version that the system tests pin. */
  tested: string;
  npm: string;
  logIn: string;
  proof: ProofScript;
  /**
   * Finds the login that a round with this environment would use, without trying it. The CLI's own status command is
   * not used, because it also counts logins that cannot be lent to a round.
   */
  findLogin(env: Environment): { found: string } | ({ found?: undefined } & MissingLogin);
}

/** One command-line agent: how it is declared, started, and understood. */
export interface AgentKind {
  options: z.ZodRawShape;
  program?: string[];
  /** How the prompt tells the agent to give its reply. */
  repliesBy: "file" | "tool" | "fence" | "return";
  /** The variables of the agent's own login, which it gets even if its `env` does not name them. */
  inherits?: string[];
  checkup?: Checkup;
  /** Runs one round. Absent for a function agent, which runs in the process of the program that defines it. */
  run?: (round: AgentRound) => Promise<AgentResult>;
  /** Runs the interactive CLI on the round's session until the person leaves it. Absent if it cannot be gated. */
  attach?: (round: AgentRound, terminal: RelayedTerminal) => Promise<AgentResult>;
}
