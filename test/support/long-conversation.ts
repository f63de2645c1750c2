import { mkdirSync } from "node:fs";
import { OutputPublisher } from "../../src/runner/output.js";
import { RunFolder } from "../../src/runner/run-folder.js";

/** Returns the writer of a round's record, as the round's runner would have it. */
export function recordOf(hub, id) {
  const path = hub.engine.home.runFolder(hub.engine.store.state.get("rounds", id));
  mkdirSync(path, { recursive: true });
  return new OutputPublisher(new RunFolder(path));
}

/** Records the calls `echo FIRST` to `echo LAST`, each with about 1 KB of output. */
export function recordCalls(record, first, last) {
  for (let call = first; call <= last; call += 1) {
    record.add({ kind: "call", call, tool: "shell", target: `echo ${call}`, verdict: "allowed" });
    record.add({ kind: "result", call, output: `${`result ${call} `.padEnd(199, ".")}\n`.repeat(5).trimEnd() });
  }
}
