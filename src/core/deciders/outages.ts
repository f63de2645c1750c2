import type { Decision } from "../facts.js";
import type { State } from "../state.js";

const FIRST_PROBE_MS = 10_000;
const LONGEST_PROBE_MS = 300_000;

/** Holds an agent that cannot reach its provider. When the time is up, one round goes ahead as a probe. */
export function* noticeOutage(state: State, agent: string, error: string, now: number): Decision {
  const outage = state.find("outages", agent);
  // Rounds that were already running when the hold began bring no news.
  if (outage && !outage.probing) return;
  const waitMs = Math.min(FIRST_PROBE_MS * 2 ** (outage?.failures ?? 0), LONGEST_PROBE_MS);
  yield { type: "outage.noticed", agent, error, until: now + waitMs };
}

export function* endOutage(state: State, agent: string): Decision {
  if (state.find("outages", agent)) yield { type: "outage.ended", agent };
}
