// The runner: one process for one round. It reads a launch from standard input, never opens the log, and outlives
// the hub that started it.
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { RoundResult } from "../core/results.js";
import { makeFolder } from "../system/home.js";
import { listenAt } from "../system/sockets.js";
import { codeOf, messageOf } from "../text/errors.js";
import { RoundFolder } from "./folder.js";
import { Output } from "./output.js";
import type { Launch } from "./plan.js";
import { runRound } from "./round.js";

const MOST_SAVE_ATTEMPTS = 3600;

const launch = (await json(process.stdin)) as Launch;
const folder = new RoundFolder(makeFolder(launch.folder));
const output = new Output(folder);
const stop = new AbortController();

// It listens before it claims, so a claimed round whose socket does not answer has surely lost its runner.
const socketName = `${process.pid}.sock`;
await listenAt(join(folder.path, socketName), (socket) => {
  output.watch(socket);
  socket.once("data", () => stop.abort());
});
if (!folder.claim(socketName)) process.exit(0);

for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => stop.abort());
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.stdout.write("claimed\n");

const result = await runRound(launch, stop.signal, (line) => output.add(line)).catch((error: unknown): RoundResult => ({
  kind: "transient",
  error: `The runner failed: ${messageOf(error)}`,
}));
await save(result);
process.exit(0);

/** The work is done and paid for, so on a full disk its result waits for room. */
async function save(finished: RoundResult): Promise<void> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return folder.writeResult(finished);
    } catch (error) {
      if (!["ENOSPC", "EDQUOT"].includes(codeOf(error) ?? "") || attempt === MOST_SAVE_ATTEMPTS) throw error;
      await sleep(1000);
    }
  }
}
