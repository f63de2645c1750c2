// The runner: one process for one round or action. It reads a launch from standard input, never opens the log,
// and outlives the hub that started it.
import { join } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { useCodeCache } from "../system/code-cache.js";
import { isNoSpaceError, parseStored } from "../system/files.js";
import { makeFolder } from "../system/home.js";
import { onLines } from "../system/lines.js";
import { listenAt } from "../system/sockets.js";
import { reportCrashes } from "../system/stack-traces.js";
import { messageOf } from "../text/errors.js";
import { OutputPublisher } from "./output.js";
import type { Launch } from "./plan.js";
import type { ProofRequest } from "./proofs/records.js";
import type { Report } from "./record-entries.js";
import { RunFolder, type JobResult } from "./run-folder.js";

const MAX_SAVE_ATTEMPTS = 3600;

reportCrashes();
useCodeCache();
void json(process.stdin).then(async (given) => {
  const input = given as Launch | { proof: ProofRequest };
  return "proof" in input ? (await import("./proofs/scenario.js")).runProofProcess(input.proof) : main(input);
});

async function main(launch: Launch): Promise<never> {
  const folder = new RunFolder(makeFolder(launch.folder));
  const output = new OutputPublisher(folder);
  const stop = new AbortController();
  // The job stops if its worker does not renew the lease, because the hub counts a dead or frozen worker's job as lost.
  const lease = launch.leaseMs === undefined ? undefined : setTimeout(() => stop.abort(), launch.leaseMs);

  const laterMessages = new PassThrough({ objectMode: true });
  const obey = (line: string) => {
    if (line === "stop") stop.abort();
    if (line === "renew") lease?.refresh();
    // A line that its hub's death cut short is no JSON. The next hub sends that message again.
    const message = line.startsWith("{") && parseStored(line);
    if (message) laterMessages.write(message);
  };

  // Listen before claiming. A claimed job whose socket does not answer has then certainly lost its runner.
  const socketName = `${process.pid}.sock`;
  await listenAt(join(folder.path, socketName), (socket) => {
    output.watch(socket);
    onLines(socket, obey);
  });
  if (!folder.claim(socketName)) process.exit(0);

  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => stop.abort());
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  process.stdout.write("claimed\n");

  await save(folder, await run({ ...launch, laterMessages }, folder, stop.signal, (line) => output.add(line)));
  // The hub collects the result when the socket closes, and need not wait while this process is torn down.
  output.disconnect();
  process.exit(0);
}

async function run(
  launch: Launch & { laterMessages: Readable },
  folder: RunFolder,
  stop: AbortSignal,
  report: Report,
): Promise<JobResult> {
  const { plan } = launch;
  try {
    if (plan.kind === "round") {
      const [round, { attachment }] = [{ ...launch, plan }, plan];
      const result = attachment
        ? await (await import("./attachment/attachment.js")).runAttachment(round, attachment, stop, report)
        : await (await import("./proofs/proved-round.js")).runProvedRound(round, stop, report);
      return { ...result, tookMs: Math.max(Date.now() - plan.startedAt, 0) };
    }
    folder.makeClaimDurable();
    return await (await import("./action.js")).runAction({ ...launch, plan }, stop, report);
  } catch (error) {
    return { kind: plan.kind === "round" ? "transient" : "unknown", error: `The runner failed: ${messageOf(error)}` };
  }
}

/** Writes the result. On a full disk it retries for an hour, because the work is already done and paid for. */
async function save(folder: RunFolder, finished: JobResult): Promise<void> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return folder.writeResult(finished);
    } catch (error) {
      if (!isNoSpaceError(error) || attempt === MAX_SAVE_ATTEMPTS) throw error;
      await sleep(1000);
    }
  }
}
