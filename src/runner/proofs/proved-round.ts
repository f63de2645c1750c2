import { kindOfAgent } from "../../agents/kinds.js";
import type { ProofReport, RoundResult } from "../../core/rounds/results.js";
import { describeUngated, describeUnmetRequirement, nameInstalled } from "../../wording/faults.js";
import type { RoundLaunch } from "../plan.js";
import type { Report } from "../record-entries.js";
import { runRound } from "../round.js";
import { findCli, isRecent, readProofRecord, unmetGateRequirement, type ProofRecord } from "./records.js";

/** Runs a round, unless its agent's CLI lets a red call past the gate. A new version of a CLI is proved first. */
export async function runProvedRound(launch: RoundLaunch, stop: AbortSignal, report: Report): Promise<RoundResult> {
  const record = await proofFor(launch, stop, report);
  if (!record) return stop.aborted ? { kind: "stopped" } : runRound(launch, stop, report);
  const proof = reportOf(record);
  if (proof.verdict === "failed") return { kind: "not-started", error: describeUnmetRequirement(proof.lack), proof };
  return { ...(await runRound(launch, stop, report)), proof };
}

/** Returns the proof of the round's CLI, or `undefined` if the agent has no proof or cannot start anyway. */
async function proofFor({ plan, home, values }: RoundLaunch, signal: AbortSignal, progress: Report) {
  const { agent, env, workspace } = plan;
  const checkup = kindOfAgent(agent)?.checkup;
  const searchPath = env.PATH === undefined ? process.env.PATH : values[env.PATH];
  const cli = checkup && findCli(agent, { cwd: workspace.directory, searchPath, read: workspace.paths.read });
  if (!cli) return undefined;
  const known = readProofRecord(home, cli);
  if (known && isRecent(known)) return known;

  const { prove } = await import("./prove.js");
  return prove(cli, { home, checkup, sandbox: workspace.sandbox, signal, isEnough: isRecent, progress });
}

function reportOf(record: ProofRecord): ProofReport {
  if (record.verdict === "inconclusive") {
    const { verdict, cli, version, cause, stamp } = record;
    return { verdict, program: nameInstalled(cli.argv, version), cause, stamp };
  }
  if (record.verdict === "passed") return { verdict: "passed" };
  const lack = unmetGateRequirement(record);
  return { verdict: "failed", lack, summary: describeUngated(lack.name) };
}
