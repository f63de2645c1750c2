import { shellQuote } from "../../text/shell.js";

export type Area =
  | "rules"
  | "plugins"
  | "agents"
  | "sandbox"
  | "secrets"
  | "sources"
  | "channels"
  | "workers"
  | "port"
  | "log"
  | "service";

/** A command that fixes a finding: either a line for the shell, or the arguments of an autoloop command. */
export type Fix = string | string[];

/** One line of doctor's report. A `problem` blocks some work, and always has a fix. A `warning` may be intended. */
export type Finding = { area: Area; text: string } & (
  { level: "ok" | "warning"; fix?: Fix } | { level: "problem"; fix: Fix }
);

export function findingsIn(area: Area) {
  return {
    ok: (text: string): Finding => ({ area, level: "ok", text }),
    warning: (text: string, fix?: Fix): Finding => ({ area, level: "warning", text, fix }),
    problem: (text: string, fix: Fix): Finding => ({ area, level: "problem", text, fix }),
  };
}

export function editCommand(file: string): string {
  return `\${EDITOR:-vi} ${shellQuote(file)}`;
}
