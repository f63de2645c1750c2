// Claude's interactive form reports no usage. It saves each session's running totals in that session's file on exit.
import { basename, join } from "node:path";
import * as z from "zod";
import type { Usage } from "../../core/rounds/results.js";
import { parseStored, readableEntries, readUntrusted } from "../../system/files.js";
import { usageSince } from "../endings.js";
import { modelUsage, sessionTotals } from "./stream.js";

const MAX_RECORD_BYTES = 200_000_000;

const costState = z.object({
  type: z.literal("cost-state"),
  totalCostUSD: z.number(),
  modelUsage: z.record(z.string(), modelUsage),
});

/** Returns the saved totals of each of Claude's sessions in `folder`, by the session's id. */
export function recordedTotals(folder: string, estimated?: boolean): Map<string, Usage> {
  const files = pathsIn(join(folder, "projects")).flatMap(pathsIn);
  const entries = files.flatMap((file) => {
    const lines = file.endsWith(".jsonl") ? readUntrusted(file, MAX_RECORD_BYTES)?.toString().split("\n") : [];
    const saved = costState.safeParse(parseStored(lines?.findLast((line) => line.startsWith('{"type":"cost-state"'))));
    const totals = saved.data && sessionTotals({ ...saved.data, total_cost_usd: saved.data.totalCostUSD }, estimated);
    return totals ? [[basename(file, ".jsonl"), totals] as const] : [];
  });
  return new Map(entries);
}

/** Adds up how much the totals of all sessions have grown. */
export function usageBetween(before: Map<string, Usage>, after: Map<string, Usage>): Usage {
  const shares = Array.from(after, ([id, totals]) => usageSince(totals, before.get(id)));
  const sum = (unit: "tokens" | "outputTokens" | "usd") => shares.reduce((all, each) => all + (each?.[unit] ?? 0), 0);
  return { tokens: sum("tokens"), outputTokens: sum("outputTokens"), usd: sum("usd"), estimated: shares[0]?.estimated };
}

function pathsIn(folder: string): string[] {
  return readableEntries(folder).map(({ name }) => join(folder, name));
}
