// Passes the calls among Codex's items to the round's record. A field that cannot be read is only left out.
import { withoutShell } from "../../gate/shell/plain.js";
import { asText } from "../../text/json.js";
import type { RoundRecorder } from "../agent.js";
import { objectAt, ownValue, textOfBlocks, type JsonObject } from "../json.js";

/** For each type of item that is a call: the tool's name and its input. */
const CALLS: Record<string, (item: JsonObject) => [tool: string, input: unknown]> = {
  commandExecution: ({ command }) => ["shell", { command: withoutShell(asText(command) ?? "") }],
  fileChange: ({ changes }) => {
    const diffs = [changes].flat().map((change) => asText(objectAt(change).diff));
    return ["apply_patch", { patch: diffs.join("\n") }];
  },
  mcpToolCall: (item) => [mcpToolName(item), item.arguments],
  webSearch: ({ query }) => ["web_search", { query }],
  imageView: ({ path }) => ["view_image", { path }],
  collabAgentToolCall: ({ tool, prompt }) => [asText(tool) ?? "subagent", { prompt: prompt ?? undefined }],
};

/** The name under which the gate judges the call of an MCP server's tool. */
export function mcpToolName({ server, tool }: { server?: unknown; tool?: unknown }): string {
  return `mcp__${asText(server)}__${asText(tool)}`;
}

/** Records the item of an `item/started` or `item/completed` notification, if that item is a call. */
export function recordItem(recorder: RoundRecorder, params: unknown, isCompleted: boolean): void {
  const item = objectAt(params, "item");
  const [id, call] = [asText(item.id), ownValue(CALLS, item.type)?.(item)];
  if (id === undefined || !call) return;
  recorder.announce(id, ...call);
  if (!isCompleted) return;
  const output = asText(item.aggregatedOutput) ?? asText(objectAt(item.error).message);
  recorder.finish(id, {
    output: output ?? textOfBlocks(objectAt(item.result).content),
    failed: item.status === "failed",
    exitCode: typeof item.exitCode === "number" ? item.exitCode : undefined,
  });
}
