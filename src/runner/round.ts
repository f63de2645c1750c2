import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Turn, TurnResult } from "../agents/agent.js";
import { AGENT_KINDS } from "../agents/kinds.js";
import type { RoundResult } from "../core/results.js";
import { judge } from "../gate/gate.js";
import { afterTimeAwake } from "../system/awake.js";
import { makeFolder } from "../system/home.js";
import { messageOf } from "../text/errors.js";
import { createMask, isSecretName } from "../text/mask.js";
import { allowedEnvironment } from "./environment.js";
import { RoundFolder, type Note } from "./folder.js";
import { uncommittedChanges } from "./git.js";
import type { Context, Launch } from "./plan.js";
import { startProcess } from "./process.js";
import { writePrompt } from "./prompt.js";
import { forTheLog } from "./result.js";

const LARGEST_INDENTED_CONTEXT = 1_000_000;

/** Runs one round to its end. Aborting `stop` ends it early. */
export async function runRound(
  launch: Launch,
  stop: AbortSignal,
  report: (line: string) => void,
): Promise<RoundResult> {
  const { plan } = launch;
  const folder = new RoundFolder(launch.folder);
  const kind = AGENT_KINDS.get(plan.agent.use);
  if (!kind?.run || !plan.agent.program) return { kind: "failed", error: `No runner knows "${plan.agent.use}" agents` };

  makeFolder(folder.exchange);
  writeFileSync(folder.contextFile, contextText(plan.context));
  const inherited = allowedEnvironment(kind.inherits);
  const env = { ...inherited, ...launch.env, AUTOLOOP_CONTEXT: folder.contextFile, AUTOLOOP_SESSION: plan.session.id };
  const secrets = [
    ...launch.secrets,
    ...Object.keys(inherited).flatMap((name) => (isSecretName(name) && inherited[name]) || []),
  ];
  let mask = createMask(secrets);

  const changesBefore = plan.access === "read" ? undefined : await uncommittedChanges(plan.cwd, inherited);
  // If this runner dies, nobody knows what it left, so the task keeps the directory.
  const note: Note = { keepsDirectory: changesBefore !== undefined };
  if (note.keepsDirectory) folder.writeNote(note);

  const ending = new AbortController();
  const cancelTimeout = afterTimeAwake(plan.roundTimeMs, () => ending.abort("timed-out"));
  const signal = AbortSignal.any([stop, ending.signal]);
  const fence = `autoloop-${randomBytes(8).toString("hex")}`;
  const turn: Turn = {
    program: plan.agent.program,
    model: plan.agent.model,
    cwd: plan.cwd,
    env,
    prompt: writePrompt(plan, { contextFile: folder.contextFile, repliesBy: kind.repliesBy, fence }),
    fence,
    replyFile: join(folder.exchange, "reply.json"),
    roundFolder: folder.exchange,
    sessionFolder: join(launch.home, "sessions", plan.session.id),
    transcript: plan.session.transcript,
    start: (argv, own, onLine, onErrorLine) =>
      startProcess({ argv, cwd: plan.cwd, env: own, signal, onLine, onErrorLine }),
    judge: (call) => judge(call, plan.access),
    progress: (line) => report(mask(line)),
    keepTranscript: (id) => folder.writeNote({ ...note, transcript: { id } }),
    conceal: (values) => (mask = createMask([...secrets, ...values])),
  };

  let result = await kind
    .run(turn)
    .catch((error: unknown): TurnResult => ({ kind: "failed", error: messageOf(error) }));
  cancelTimeout();
  if (signal.aborted && result.kind !== "replied") {
    result = { kind: stop.aborted ? "stopped" : "timed-out", usage: result.usage, transcript: result.transcript };
  }

  const changes = changesBefore === undefined ? undefined : await uncommittedChanges(plan.cwd, inherited);
  // The user's own uncommitted work, untouched, is no reason to keep others out.
  const keepsDirectory = Boolean(changes) && (plan.keepsDirectory || changes !== changesBefore);
  return forTheLog({ ...result, keepsDirectory }, mask);
}

/** Indented, because agents' tools cut long lines; but not when that would blow up a huge body. */
function contextText(context: Context): string {
  const compact = JSON.stringify(context);
  return compact.length > LARGEST_INDENTED_CONTEXT ? compact : `${JSON.stringify(context, undefined, 2)}\n`;
}
