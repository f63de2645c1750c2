import { stripVTControlCharacters } from "node:util";
import type { PullCheck } from "../core/pulls/rows.js";
import type { ForgeClient } from "../sources/forges/client.js";
import { createTtlCache } from "../sources/forges/ttl-cache.js";
import { messageOf } from "../text/errors.js";
import { HOUR_MS } from "../text/duration.js";
import { shorten } from "../text/phrases.js";

/** The most job logs to fetch for one commit. The jobs of a matrix mostly fail in the same way. */
const MAX_LOGS = 5;
const MAX_EXCERPT_CHARS = 7000;
const MAX_OWN_SUMMARY_CHARS = 2900;

/** A check that may be a job of the forge's own CI. `key` identifies this run's log, and `findPath` finds it in the API. */
export type JobCheck = PullCheck & { log?: { key: string; findPath: () => Promise<string> } };

export interface LogFormat {
  /** Matches the line that ends a failed step. Only clean-up follows the last one. */
  failure: RegExp;
  /** Matches what the runner adds to each line, such as the time. */
  noise: RegExp;
}

/** Returns a function that appends the end of each failed job's log to the job's summary. */
export function createLogReader(client: ForgeClient, format: LogFormat) {
  const cached = createTtlCache<string>(HOUR_MS);
  const readLog = async ({ log }: JobCheck) => {
    try {
      return log && (await cached(log.key, async () => excerptOf(await client.download(await log.findPath()), format)));
    } catch (error) {
      // The failure itself must reach the agent, even when the log has expired or the token may not read it.
      return `The job's log could not be read: ${messageOf(error)}`;
    }
  };
  return async (jobs: JobCheck[]): Promise<PullCheck[]> => {
    const withLogs = jobs.filter(({ state, log }) => state === "failed" && log).slice(0, MAX_LOGS);
    const checks: PullCheck[] = [];
    for (const job of jobs) {
      const { log: _, ...check } = job;
      const log = withLogs.includes(job) && (await readLog(job));
      const own = check.summary ? `${shorten(check.summary, MAX_OWN_SUMMARY_CHARS)}\n` : "";
      checks.push(log ? { ...check, summary: own + log } : check);
    }
    return checks;
  };
}

/** Cuts a log after its last failure, where clean-up begins. Lines stay whole, so that secrets can be masked. */
function excerptOf(log: string, { failure, noise }: LogFormat): string {
  const lines = log.split(/\r?\n/);
  const end = lines.findLastIndex((line) => failure.test(line)) + 1 || lines.length;
  let excerpt = "";
  for (const line of lines.slice(0, end).reverse()) {
    // A progress bar rewrites its line after each carriage return, and only its last state counts.
    const shown = stripVTControlCharacters(line).replace(noise, "").split("\r").findLast(Boolean) ?? "";
    const kept = shown.length > MAX_EXCERPT_CHARS / 2 ? `[a line of ${shown.length} characters]` : shown;
    if (excerpt.length + kept.length >= MAX_EXCERPT_CHARS) break;
    if (kept) excerpt = `${kept}\n${excerpt}`;
  }
  return excerpt.trimEnd();
}
