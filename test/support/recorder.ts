import { createReporter } from "../../src/runner/output-sanitizer.js";
import { Recorder } from "../../src/runner/recorder.js";

/** A round's real recorder, which keeps its entries in `entries` instead of a file. */
export function createRecorder(secrets = []) {
  const entries = [];
  return Object.assign(
    new Recorder(
      createReporter(secrets, (entry) => entries.push(entry)),
      "/project",
    ),
    { entries },
  );
}
