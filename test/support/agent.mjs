// The frame of a scripted `command` agent: it notes all that it was given, then lets the test's function act.
import * as childProcess from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export async function act(behave) {
  const { AUTOLOOP_CONTEXT, AUTOLOOP_REPLY } = process.env;
  const context = JSON.parse(fs.readFileSync(AUTOLOOP_CONTEXT, "utf8"));
  const seen = {
    context,
    prompt: fs.readFileSync(0, "utf8"),
    argv: process.argv,
    env: process.env,
    cwd: process.cwd(),
  };
  const file = join(dirname(AUTOLOOP_REPLY), "seen.json");
  fs.writeFileSync(`${file}.part`, JSON.stringify(seen));
  fs.renameSync(`${file}.part`, file);

  const untilExists = async (path) => {
    while (!fs.existsSync(path)) await sleep(20);
  };
  const reply = await behave({ ...context, fs, childProcess, untilExists });
  if (reply) fs.writeFileSync(AUTOLOOP_REPLY, JSON.stringify(reply));
}
