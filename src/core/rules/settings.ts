import type { People } from "../people/person.js";
import type { Agent, Rule, SecretRef } from "./rule.js";

export interface Settings {
  cluster?: ClusterSettings;
  timezone?: string;
  listen?: string;
  /** The address at which people reach the hub, without a trailing slash. */
  publicUrl?: string;
  people?: People;
  /** Whether cards go to the desktop. If absent, they do on any machine that has a desktop. */
  desktop?: boolean;
  sandbox?: SandboxMode;
  /** How long the data of finished work is kept, in milliseconds. */
  retention?: number | "forever";
  limits?: Partial<Limits>;
}

export interface Limits {
  concurrency: number;
  hops: number;
  chainRounds: number;
  subjectRoundsPerHour: number;
  dailyUsd: number;
  dailyTokens: number;
}

export const DEFAULT_LIMITS: Limits = {
  concurrency: 4,
  hops: 8,
  chainRounds: 50,
  subjectRoundsPerHour: 20,
  dailyUsd: 50,
  dailyTokens: 20_000_000,
};

export interface ClusterSettings {
  temporal: string;
  namespace: string;
  tls?: boolean | { ca?: string; cert?: string; key?: string; serverName?: string };
  apiKey?: SecretRef;
  lostAfterMs: number;
}

export type SandboxMode = "auto" | "required" | "off";

/** Returns the rule's sandbox mode, else the home's, else `required`. If the home's is `off`, that always wins. */
export function sandboxModeOf({ sandbox = "required" }: { sandbox?: SandboxMode }, rule?: Rule): SandboxMode {
  return sandbox === "off" ? sandbox : (rule?.sandbox ?? sandbox);
}

export interface RuleSet {
  settings: Settings;
  sources: Source[];
  agents: Agent[];
  channels?: Channel[];
  rules: Rule[];
}

export interface RulesProblem {
  file: string;
  line?: number;
  column?: number;
  message: string;
}

/** What a source and a channel have in common. */
export interface Connector {
  name: string;
  use: string;
  secrets: Record<string, SecretRef>;
  /** The remaining keys of its definition, as they were written. */
  options: Record<string, unknown>;
  /** The plugin that has its kind, unless that is built in. */
  plugin?: string;
}

export interface Source extends Connector {
  /** The folder that the source's relative paths start from. */
  folder: string;
  env?: Record<string, SecretRef>;
  polls?: boolean;
  isForge?: boolean;
}

export interface Channel extends Connector {
  /** Who may answer cards in the channel, by name or by the service's own user ids. */
  approvers: string[];
}

export const DESKTOP: Channel = { name: "desktop", use: "desktop", secrets: {}, options: {}, approvers: [] };
