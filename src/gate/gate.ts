import type { Access } from "../core/rules.js";

/** What an agent is about to do, in the same words for every agent. */
export type ToolCall =
  | { kind: "shell"; command: string; cwd: string }
  | { kind: "read" | "write"; paths: string[] }
  | { kind: "tool"; name: string; input: unknown };

export type Verdict = { verdict: "green" } | { verdict: "denied"; reason: string };

const PLAIN_READING = /^(?:cat|ls|head|tail|grep|wc|pwd)(?: [^;&|<>`(\n]*)?$/;

export function judge(call: ToolCall, access: Access): Verdict {
  const writes = call.kind === "write" || (call.kind === "shell" && !PLAIN_READING.test(call.command));
  return access === "read" && writes ? { verdict: "denied", reason: "This rule may only read." } : { verdict: "green" };
}
