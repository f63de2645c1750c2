import { resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ToolCall } from "../../gate/gate.js";
import { withoutShell } from "../../gate/shell/plain.js";
import { findProgram } from "../../system/files.js";
import { asText } from "../../text/json.js";
import { shellJoin } from "../../text/shell.js";
import type { AgentRound, RoundRecorder } from "../agent.js";
import { objectAt, ownValue } from "../json.js";
import { TOOL_KINDS } from "./protocol.js";

/** Matches shell text that starts with no program, but with an assignment, a group, a keyword or a built-in. */
const SHELL_START = /^(\w+=|[({]|(cd|export|set|unset|source|\.|if|for|while|until|case|time|exec|eval)\s)/;

/** Converts an ACP tool call to the gate's form. A call that cannot be understood will need approval. */
export function readCall(update: ToolCallUpdate, { cwd, env }: Pick<AgentRound, "cwd" | "env">): ToolCall {
  const input = objectAt(update.rawInput);
  const name = update.kind ?? "other";
  const kind = ownValue(TOOL_KINDS, name);
  if (kind === "shell") {
    const directory = resolve(cwd, asText(input.workdir ?? input.cwd ?? input.dir_path ?? input.directory) ?? ".");
    const given = input.command ?? input.cmd;
    const text = Array.isArray(given) ? shellJoin(given.map(String)) : asText(given);
    const command = text ?? commandIn(update.title ?? "", env.PATH, directory);
    return command ? { kind, command: withoutShell(command), cwd: directory } : unreadableCall(update);
  }

  const named = asText(input.filePath ?? input.filepath ?? input.file_path ?? input.path);
  const diffs = (update.content ?? []).flatMap((item) => (item.type === "diff" ? [item] : []));
  const given = [...(update.locations ?? []), ...diffs].map(({ path }) => path);
  const paths = [...new Set([...given, ...(named ? [named] : [])].map((path) => resolve(cwd, path)))];
  const patch = asText(input.patchText) ?? "";
  const deleted =
    name === "delete"
      ? paths
      : Array.from(patch.matchAll(/^\*\*\* Delete File: (.+)$/gm), ([, path = ""]) => resolve(cwd, path));
  if (kind === "read") return { kind, name, paths };
  if (kind === "harmless") return { kind, name };
  if (kind === "write") return paths.length > 0 ? { kind, name, paths, deleted } : unreadableCall(update);
  // The gate judges a tool by its name, so a sentence such as "Check the status, then drop it" must not count as one.
  const tool = [update.name, update.title].find((each) => /^[\w.:/-]+$/.test(each ?? ""));
  return tool ? { kind: "tool", name: tool, input } : unreadableCall(update);
}

/** Returns a call that always needs approval. Its card shows everything that the agent sent about the call. */
export function unreadableCall(update: ToolCallUpdate): ToolCall {
  const input = { kind: update.kind, title: update.title, text: textIn(update), input: objectAt(update.rawInput) };
  return { kind: "tool", name: "unreadable", input };
}

/** Passes what is known of a call to the round's record, with its result if its latest `status` says that it has ended. */
export function recordCall(recorder: RoundRecorder, call: ToolCallUpdate, status: ToolCallUpdate["status"]): void {
  const { toolCallId: id, name, kind, title, content, rawInput, rawOutput } = call;
  const edit = content?.find((item) => item.type === "diff");
  const given = objectAt(rawInput);
  const input = Object.keys(given).length > 0 ? given : edit ? { path: edit.path, text: edit.newText } : { title };
  recorder.announce(id, name ?? kind ?? "tool", input);
  if (status !== "completed" && status !== "failed") return;
  const output = textIn(call) || (asText(rawOutput) ?? asText(objectAt(rawOutput).output) ?? "");
  recorder.finish(id, { output, failed: status === "failed" });
}

export function textIn({ content }: ToolCallUpdate): string {
  return (content ?? [])
    .flatMap((item) => (item.type === "content" && item.content.type === "text" ? item.content.text : []))
    .join("\n");
}

/** Returns a call's title if it is a whole shell command, and not a sentence about one or a shortened one. */
function commandIn(title: string, searchPath: string | undefined, cwd: string): string | undefined {
  const text = /^`([^`]+)`$/.exec(title.trim())?.[1] ?? title.trim();
  if (/…|(?<![/.])\.\.\.$/.test(text)) return undefined;
  const [first = ""] = text.split(/[\s;|&<>]/, 1);
  // macOS ignores case in file names, so the first word of "Find the tests" would be found as the program `find`.
  const isProgram = !/^[A-Z]/.test(first) && findProgram(first, searchPath, cwd) !== undefined;
  return isProgram || SHELL_START.test(text) ? text : undefined;
}
