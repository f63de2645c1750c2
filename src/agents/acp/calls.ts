import { EventEmitter, once } from "node:events";
import { resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ToolCall } from "../../gate/gate.js";
import { withoutShell } from "../../gate/shell/plain.js";
import { within } from "../../system/within.js";
import { asText, isRecord } from "../../text/json.js";
import { shellLine } from "../../text/shell.js";

const INPUT_PATIENCE_MS = 10_000;

/** An agent tells of one call in several messages, and its permission request need not repeat them. */
export class Calls {
  private readonly known = new Map<string, ToolCallUpdate>();
  private readonly started = new EventEmitter();

  note(update: ToolCallUpdate): ToolCallUpdate {
    const before = this.known.get(update.toolCallId);
    const given = Object.fromEntries(
      Object.entries(update).filter(([, value]) => value !== null && value !== undefined),
    );
    const rawInput = { ...inputOf(before), ...inputOf(update) };
    const status = before?.status === "in_progress" ? before.status : update.status;
    const merged = { ...before, ...given, toolCallId: update.toolCallId, rawInput, status };
    this.known.set(update.toolCallId, merged);
    if (update.status === "in_progress") this.started.emit(`call ${update.toolCallId}`);
    return merged;
  }

  /** opencode gives a call's whole input, with its directory, only in an update that may follow the request. */
  async withInput(id: string): Promise<ToolCallUpdate | undefined> {
    if (this.known.get(id)?.status !== "in_progress") await within(INPUT_PATIENCE_MS, once(this.started, `call ${id}`));
    return this.known.get(id)?.status === "in_progress" ? this.known.get(id) : undefined;
  }
}

/** What cannot be understood is an unknown tool, which the gate treats as red. */
export function toCall(update: ToolCallUpdate, cwd: string): ToolCall {
  const input = inputOf(update);
  const { kind, title } = update;
  const { command } = input;
  const text = Array.isArray(command) ? shellLine(command.map(String)) : asText(command);
  if (kind === "execute" && text)
    return { kind: "shell", command: withoutShell(text), cwd: resolve(cwd, asText(input.workdir ?? input.cwd) ?? ".") };

  const named = asText(input.filePath ?? input.filepath ?? input.file_path ?? input.path);
  const paths = [...(update.locations ?? []).map(({ path }) => path), ...(named ? [named] : [])].map((path) =>
    resolve(cwd, path),
  );
  const patch = asText(input.patchText) ?? "";
  const deleted =
    kind === "delete"
      ? paths
      : Array.from(patch.matchAll(/^\*\*\* Delete File: (.+)$/gm), ([, path = ""]) => resolve(cwd, path));
  if (kind === "read" || kind === "search") return { kind: "read", name: kind, paths };
  if (kind === "fetch" || kind === "think") return { kind: "harmless", name: kind };
  if ((kind === "edit" || kind === "move" || kind === "delete") && paths.length > 0)
    return { kind: "write", name: kind, paths, deleted };
  return { kind: "tool", name: title ?? "unnamed", input };
}

function inputOf(update: ToolCallUpdate | undefined): Record<string, unknown> {
  return isRecord(update?.rawInput) ? update.rawInput : {};
}
