import type { Condition } from "../limits/rows.js";

/** Who supplied a set of rules. Loading from one origin replaces only that origin's rules. */
export type Origin = "files" | "library" | "try" | "do" | `loop:${string}`;

/** Where a value is kept, such as `env:NAME`. The value itself never enters a fact. */
export type SecretRef = string;

/** An argv list, or a string for the shell. */
export type CommandLine = string | string[];

export type Scalar = string | number | boolean | null;

/** What a path of `where` may have: a value, or whatever passes all of an object's tests. */
export type Wanted = Scalar | { contains?: string; startsWith?: string; not?: Wanted[] };

export type Access = "read" | "edit" | "full";

export interface Schedule {
  cron: string;
  timezone?: string;
}

export interface Filter {
  source: string;
  types?: string[];
  where?: Record<string, Wanted[]>;
  /** The paths of `where` whose values are compared without case, as the source itself compares them. */
  caseless?: string[];
  from: "members" | "anyone" | string[];
  /** Whether the rule also takes events about what autoloop itself has done on a forge. */
  echoes?: boolean;
}

export interface Agent {
  name: string;
  use: string;
  /** The argv that starts the agent. A function agent has none. */
  program?: string[];
  model?: string;
  env: Record<string, SecretRef>;
  paths?: SandboxPaths;
  tools?: string[];
  mcp?: Record<string, McpServer>;
  prices?: Prices;
  /** For a kind from a plugin: that plugin, and the settings that it defines. */
  plugin?: { name: string; options: Record<string, unknown>; secrets: Record<string, SecretRef> };
}

/** Dollars for a million tokens, by model. */
export type Prices = Record<string, { input: number; cachedInput?: number; output: number }>;

export type McpServer =
  { command: string[]; env: Record<string, SecretRef> } | { url: string; headers: Record<string, SecretRef> };

/** The paths that the sandbox lets an agent read or write, beyond its defaults. */
export interface SandboxPaths {
  read: string[];
  write: string[];
}

export type GatePatterns = Record<"allow" | "approval" | "auto" | "deny", string[]>;

export interface CloneSettings {
  base?: string;
  copy: string[];
  setup?: CommandLine;
  /** Variables that only `setup` gets. */
  setupEnv?: Record<string, SecretRef>;
  /** `list` keeps `setup` to the agent's network list even on the untouched base. */
  setupNetwork?: "open" | "list";
  /** For a goal's task: the branch that the clone begins at, and that verified work lands on. */
  onto?: string;
  /** For submitted work: the commit that the clone begins at, instead of the tip of `onto`. */
  from?: string;
}

/** Where a rule's cards go and how long they wait. */
export interface CardPolicy {
  /** The channels that get the rule's cards. If absent, every channel does. */
  channels?: string[];
  /** Who may answer the rule's cards. The list replaces each channel's own. */
  approvers?: string[];
  remindMs?: number;
  expireMs?: number;
}

/** What a rule posts in the thread of a task's issue or pull request. */
export interface ThreadSettings {
  /** The rule's source, whose token makes the comments. */
  source: string;
  status: boolean;
  /** `private` posts questions only in private repositories. */
  questions: "private" | "always" | "never";
}

/** The agent that reads a task's finished work. `returns` is how many times its objections go back to the author. */
export interface ReviewSettings {
  agent: Agent;
  prompt?: string;
  returns: number;
}

export interface Rule {
  name: string;
  when: Schedule | Filter;
  /** One agent, or a ladder to climb when verify fails. */
  agents: Agent[];
  /** The agent that takes over while a task's own is held by its provider. */
  fallback?: Agent;
  /** The worker or pool that runs the rule's tasks. The rule's paths may then begin with `~`. */
  host?: string;
  cwd?: string;
  prompt?: string;
  skill?: string;
  access: Access;
  /** Set if each task works in its own clone, and absent if tasks work in `cwd` itself. */
  clone?: CloneSettings;
  env: Record<string, SecretRef>;
  paths: SandboxPaths;
  /** The hosts that the rule's sandbox may reach beyond the defaults. */
  network?: string[];
  gate: GatePatterns & { env: Record<string, SecretRef> };
  emits: string[];
  session: "task" | "subject";
  verify?: CommandLine;
  /** Paths that verify depends on, beyond the usual tests. */
  protect?: string[];
  review?: ReviewSettings;
  learn?: boolean;
  /** Whether the remotes of the rule's repository are fetched before each round. */
  fetch?: boolean;
  /** Set if each round is told of the home's recent tasks: the least time that they reach back. */
  recentTasksMs?: number;
  debounce?: { waitMs: number; maxMs: number };
  deliver?: DeliverSettings;
  thread?: ThreadSettings;
  cards?: CardPolicy;
  /** Whether a finished task gives a notice. If absent, only a failure and the recovery from failures do. */
  tell?: "always" | "never";
  /** When a task stops to ask whether to go on. */
  conditions: Condition[];
  limits: {
    roundTimeMs: number;
    parallel?: number;
    dailyRounds?: number;
    dailyUsd?: number;
    dailyTokens?: number;
    openCards?: number;
  };
  /** The rule belongs to a `runLoop` call, so only the program that made the call can run its rounds. */
  loop?: boolean;
  /** Overrides the home's sandbox mode. Only `runLoop` and `autoloop try` can set it, and no rules file can. */
  sandbox?: "auto" | "off";
}

export function isSchedule(when: Schedule | Filter): when is Schedule {
  return "cron" in when;
}

/** Returns the agent on a rung of the rule's ladder, or the top one if the ladder has since been shortened. */
export function agentOf({ agents, name }: Rule, rung = 0): Agent {
  const agent = agents[rung] ?? agents.at(-1);
  if (!agent) throw new Error(`The rule ${name} has no agent`);
  return agent;
}

/** Returns every agent that may work for a rule, including its fallback and its reviewer. */
export function agentsOf({ agents, fallback, review }: Pick<Rule, "agents" | "fallback" | "review">): Agent[] {
  return [...agents, ...(fallback ? [fallback] : []), ...(review ? [review.agent] : [])];
}

/** Returns every secret reference that a rule's rounds and actions use, each with its variable's name. */
export function variablesOf(
  rule: Pick<Rule, "agents" | "fallback" | "review" | "env" | "gate" | "deliver" | "clone">,
  only = agentsOf(rule),
): [name: string, ref: SecretRef][] {
  const { env, gate, deliver, clone } = rule;
  const servers = only
    .flatMap(({ mcp = {} }) => Object.values(mcp))
    .map((server) => ("url" in server ? server.headers : server.env));
  const ofRule = [env, gate.env, clone?.setupEnv ?? {}, deliver ? { TOKEN: deliver.token } : {}];
  // A plugin's secrets get a name that marks them as secret, whatever their keys are called.
  const ofPlugins = only.flatMap(({ plugin }) => Object.values(plugin?.secrets ?? {})).map((ref) => ({ SECRET: ref }));
  return [...only.map((agent) => agent.env), ...ofRule, ...servers, ...ofPlugins].flatMap((refs) =>
    Object.entries(refs),
  );
}

/** How a rule's verified commits get to a pull request and its merge. */
export interface DeliverSettings {
  forge: "github" | "gitea" | "gitlab";
  token: SecretRef;
  apiUrl?: string;
  /** The repository on the forge. If absent, it is taken from the git remote's address. */
  repo?: string;
  /** The git remote to push to, if that is a fork. */
  fork?: string;
  /** Whether to sign the task's commits before they are pushed. */
  sign?: boolean;
  merge: "squash" | "merge" | "rebase";
  /** Whether to wait for checks. */
  checks: boolean;
  everyMs: number;
  /** How long to wait for checks, and after the merge for the health URL. */
  timeoutMs: number;
  health?: string;
}
