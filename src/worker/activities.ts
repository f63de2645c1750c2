import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "@temporalio/activity";
import { pack, unpack, withCount } from "../cluster/protocol.js";
import type { Activities, JobHeader, JobRequest } from "../cluster/protocol.js";
import { RecordSender } from "../cluster/record-copy.js";
import { RunFolder } from "../runner/run-folder.js";
import { makeFolder } from "../system/home.js";
import { DAY_MS } from "../text/duration.js";
import { WorkerJobs, type WorkerPolicy } from "./jobs.js";

const MAX_HEARTBEAT_RECORD_BYTES = 64_000;
const MAX_RESPONSE_RECORD_BYTES = 4_000_000;
const HEARTBEAT_MS = 250;
const RETENTION_MS = 30 * DAY_MS;
const PRUNE_EVERY_MS = DAY_MS;

/** The Temporal activities of a worker: `run` runs one job, and `put` and `get` carry the further parts of large messages. */
export function createActivities(
  policy: WorkerPolicy,
  currentContext: () => Context,
  log: (line: string) => void,
): Activities {
  const jobs = new WorkerJobs(policy);
  const rounds = makeFolder(policy.home.path("rounds"));
  const jobFolder = (id: string) => {
    if (!/^[ra]\d+-[\da-z]+$/.test(id)) throw new Error("That is no round's or action's id");
    return makeFolder(join(rounds, id));
  };
  const partFile = (id: string, side: "order" | "outcome", index: number) =>
    join(jobFolder(id), `${side}-${Math.trunc(index)}`);
  let prunedAt = 0;

  const run = async ({ id, parts, lostAfterMs }: JobHeader, first: Uint8Array) => {
    const context = currentContext();
    const folder = jobFolder(id);
    const record = new RecordSender(new RunFolder(folder).output);
    const sendHeartbeat = () => context.heartbeat(record.latest(MAX_HEARTBEAT_RECORD_BYTES));
    const heartbeats = setInterval(sendHeartbeat, HEARTBEAT_MS);
    try {
      const rest = Array.from({ length: parts - 1 }, (_, index) => partFile(id, "order", index + 1));
      const request = unpack([first, ...rest.map((path) => readFileSync(path))]) as JobRequest;
      for (const path of rest) rmSync(path);
      log(`${id} began, for rule "${request.rule.name}"`);
      const result = await jobs.run(request, folder, { lostAfterMs, signal: context.cancellationSignal });
      log(`${id} ended: ${result.kind}`);

      const response = pack({ result, progress: record.latest(MAX_RESPONSE_RECORD_BYTES) });
      for (const [index, part] of response.entries())
        if (index > 0) writeFileSync(partFile(id, "outcome", index), part);
      if (Math.abs(Date.now() - prunedAt) > PRUNE_EVERY_MS) prunedAt = prune(rounds);
      return withCount(response);
    } finally {
      clearInterval(heartbeats);
    }
  };
  return {
    run,
    put: async (id, index, part) => writeFileSync(partFile(id, "order", index), part),
    get: async (id, index) => readFileSync(partFile(id, "outcome", index)),
  };
}

function prune(rounds: string): number {
  for (const path of readdirSync(rounds).map((name) => join(rounds, name))) {
    if (statSync(path).mtimeMs < Date.now() - RETENTION_MS) rmSync(path, { recursive: true, force: true });
  }
  return Date.now();
}
