import { writeFileSync } from "node:fs";
import { describeExit } from "../agents/endings.js";
import { AGENT_KINDS } from "../agents/kinds.js";
import type { Ending, RoundResult } from "../core/results.js";
import { afterTimeAwake } from "../system/awake.js";
import { makeFolder } from "../system/home.js";
import { messageOf } from "../text/errors.js";
import { tail } from "../text/phrases.js";
import { shellLine } from "../text/shell.js";
import { noteBeginning } from "../workspace/binding.js";
import { uncommittedChanges } from "../workspace/changes.js";
import { TaskClone } from "../workspace/clone.js";
import { noteUsersChanges } from "../workspace/ground.js";
import { Site } from "../workspace/site.js";
import { allowedEnvironment, resolveAll, userEnvironment } from "./environment.js";
import { RunFolder } from "./folder.js";
import type { Context, Launch, RoundPlan } from "./plan.js";
import { forTheLog } from "./result.js";
import { AgentTurn } from "./turn.js";

const LARGEST_INDENTED_CONTEXT = 1_000_000;

/** Runs one round to its end. Aborting `stop` ends it early. */
export async function runRound(
  launch: Launch<RoundPlan>,
  stop: AbortSignal,
  report: (line: string) => void,
): Promise<RoundResult> {
  const { plan } = launch;
  const folder = new RunFolder(launch.folder);
  const kind = AGENT_KINDS.get(plan.agent.use);
  if (!kind?.run) return { kind: "failed", error: `No runner knows "${plan.agent.use}" agents` };

  makeFolder(folder.replyFolder);
  writeFileSync(folder.contextFile, contextText(plan.context));
  const timeUp = new AbortController();
  const cancelTimeout = afterTimeAwake(plan.roundTimeMs, () => timeUp.abort());
  const site = new Site(plan.workspace, launch.home, allowedEnvironment(kind.inherits));
  const turn = new AgentTurn({ launch, kind, site, folder, report, signal: AbortSignal.any([stop, timeUp.signal]) });

  let clone: TaskClone | undefined;
  try {
    clone = await prepareWorkspace(site, turn);
  } catch (error) {
    return forTheLog(stop.aborted ? { kind: "stopped" } : { kind: "not-started", error: messageOf(error) }, turn.mask);
  }
  const before = plan.workspace.access === "read" ? undefined : uncommittedChanges(site);
  noteBeginning(site);
  noteUsersChanges(site, plan.spans.slice(0, -1), before ?? []);
  // If this runner dies, nobody knows what it left, so the task keeps the directory.
  if (before && !clone) turn.note({ keepsDirectory: true });

  const { usage, transcript, ...ended } = await turn.run(kind.run);
  cancelTimeout();
  // A program that leaves politely when it is ended has still not finished.
  const isCutShort = (stop.aborted || timeUp.signal.aborted) && !turn.isHolding;
  const ending: Ending = isCutShort
    ? { kind: stop.aborted ? "stopped" : "timed-out" }
    : turn.conclude(ended, resolveAll(plan.actionEnv, launch.values));

  const after = before && !clone ? uncommittedChanges(site) : undefined;
  // The user's own uncommitted work, untouched, is no reason to keep others out.
  const keepsDirectory =
    Boolean(after?.length) && (plan.keepsDirectory || JSON.stringify(after) !== JSON.stringify(before));
  const delivered = clone?.deliver();
  if (!delivered?.unsaved && endsTask(ending)) clone?.remove();
  const unconfined = plan.workspace.sandbox === "off" ? undefined : site.sandbox.missing;
  return forTheLog({ ...ending, usage, transcript, keepsDirectory, clone: delivered, unconfined }, turn.mask);
}

/** Throws, with the cause, if no agent should be started. */
async function prepareWorkspace(site: Site, turn: AgentTurn): Promise<TaskClone | undefined> {
  const { sandbox, directory, clone: options } = site.workspace;
  if (sandbox === "required" && site.sandbox.missing)
    throw new Error(`The rules require a sandbox, but ${site.sandbox.missing}`);
  if (site.sandbox.confine && directory === site.home)
    throw new Error(`The rule's "cwd" is autoloop's home, which agents may not see`);
  if (!options) return undefined;

  const run = async (argv: string[], read: string[]) => {
    let output = "";
    const onLine = (line: string) => {
      output = tail(`${output}${line}\n`, 2000);
      turn.progress(line);
    };
    const child = turn.start({ argv, env: turn.env, onLine, onErrorLine: onLine, read, access: "edit" });
    child.endInput();
    const exit = await child.exited;
    const command = argv[1] === "-c" ? argv[2] : shellLine(argv);
    if (exit.exitCode !== 0) throw new Error(`\`${command}\` ${describeExit({ ...exit, errorOutput: output.trim() })}`);
  };
  const clone = new TaskClone(site, options, { userEnv: userEnvironment(), run, progress: turn.progress });
  await clone.prepare();
  return clone;
}

function endsTask(ending: Ending): boolean {
  if (ending.kind !== "replied") return ending.kind === "failed";
  const { questions, action, later } = ending.reply;
  return !questions && !action && !later;
}

/** Indented, because agents' tools cut long lines; but not when that would blow up a huge body. */
function contextText(context: Context): string {
  const compact = JSON.stringify(context);
  return compact.length > LARGEST_INDENTED_CONTEXT ? compact : `${JSON.stringify(context, undefined, 2)}\n`;
}
