import { rmSync } from "node:fs";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import type { RoundId, TaskId } from "../../core/ids.js";
import type { Job } from "../../core/rounds/job.js";
import { hasEnded } from "../../core/tasks/rows.js";
import { latestTasks } from "../../core/tasks/subjects.js";
import { planAttach } from "../../hub/commands/attach-task.js";
import { parseId } from "../../hub/commands/ids.js";
import { contextOf } from "../../hub/hub-context.js";
import type { InternalHub } from "../../hub/internal-hub.js";
import { terminalSocketPath } from "../../runner/attachment/terminal-link.js";
import { makeFolder } from "../../system/home.js";
import { newId } from "../../system/ids.js";
import { listenAt } from "../../system/sockets.js";
import { AutoloopError } from "../../text/errors.js";
import { describeOutcome } from "../../wording/tasks.js";
import { waitForInterrupt, type Cli } from "../cli.js";
import type { ExitCode } from "../program/define.js";
import { relayTerminal } from "../terminal-relay.js";
import { styled } from "../terminal.js";
import { printOutcome, workUntilIdle } from "../work.js";

const INTERRUPTED = 130;

export async function attach(cli: Cli, typed: string): Promise<ExitCode> {
  const task = parseId("t", typed);
  cli.refuseInsideRound();
  if (!process.stdin.isTTY || !process.stdout.isTTY || cli.json) {
    const instead = `From a script, use \`${cli.command("say", task, "TEXT")}\`.`;
    throw new AutoloopError("usage", `\`attach\` needs a terminal, and has no JSON form. ${instead}`);
  }
  const hub = await cli.openToChange("own");
  const { engine } = hub;
  // Writing to a terminal that has closed fails, and the attachment must still be ended in order.
  for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on("error", () => {});
  const interruption = waitForInterrupt();

  const terminal = newId();
  const path = terminalSocketPath(cli.home.root, terminal);
  makeFolder(dirname(path));
  let runner: Socket | undefined;
  let relaying: Promise<void> | undefined;
  const showSetUp = (job: Job, line: string) => job.task === task && cli.out.paragraph(["  "], line, "dim");
  const listener = await listenAt(path, (socket) => {
    runner = socket;
    relaying = relayTerminal(socket, () => engine.signals.off("progress", showSetUp));
  });
  try {
    await engine.begin();
    const round = await Promise.race([hold(cli, hub, task, terminal), interruption]);
    if (round === "interrupted") return INTERRUPTED;
    engine.signals.on("progress", showSetUp);
    const finished = engine.until(() => engine.store.state.get("rounds", round).outcome);
    if ((await Promise.race([finished, interruption])) === "interrupted") {
      listener.close();
      runner?.destroy();
    }
    await finished;
    await relaying;
    return await handBack(cli, hub, round);
  } finally {
    engine.signals.off("progress", showSetUp);
    listener.close();
    runner?.destroy();
    rmSync(path, { force: true });
  }
}

/** Starts the attachment, as soon as no round is in its way. */
async function hold(cli: Cli, hub: InternalHub, task: TaskId, terminal: string): Promise<RoundId> {
  const { engine } = hub;
  const by = contextOf(hub).caller.name;
  for (;;) {
    const attempt = await engine.commit((execute) => {
      const { place, waitsFor } = planAttach(engine, task);
      if (waitsFor) return { waitsFor };
      const [fact] = execute({ type: "attach-task", task, by, terminal, place, today: engine.today() }, engine.now());
      return { round: fact?.type === "attachment.started" ? fact.round : undefined };
    });
    if (attempt.round) return attempt.round;
    cli.suggest(`Waiting until ${attempt.waitsFor} rests. To end its work now`, "stop", attempt.waitsFor ?? task);
    await engine.until(() => !planAttach(engine, task).waitsFor);
  }
}

/** Says how the attachment ended. A task that has something to do by now is worked on, as after an answer. */
async function handBack(cli: Cli, hub: InternalHub, id: RoundId): Promise<ExitCode> {
  const { store, scope } = hub.engine;
  const { outcome = "lost", summary, task: taskId } = store.state.get("rounds", id);
  const task = store.state.get("tasks", taskId);
  const isOrderly = outcome === "detached";
  if (isOrderly) cli.out.paragraph([styled("green", "✓"), " "], `Detached from ${task.id}, which is ${task.state}.`);
  else cli.err.error(`The attachment to ${task.id} ${describeOutcome(outcome)}${summary ? `: ${summary}` : "."}`);
  const { unsaved, refusal, branch } = task.clone ?? {};
  if (unsaved && (refusal !== undefined || !isOrderly))
    cli.warn(`Work that is not on its branch stays in ${unsaved}. ${refusal ?? ""}`.trim());
  // The CLIs end by printing a command of their own to resume with, which would not find this session.
  if (isOrderly || unsaved) cli.suggest("Open the session again", "attach", task.id);
  if (task.changes?.count) cli.suggest("Its changes", "diff", task.id);
  if (branch && hasEnded(task)) cli.suggest("Merge them", "take", task.id);

  scope.adopt(task.id);
  for (const heir of latestTasks(store.state, task.rule, task.subject))
    if (heir.session?.id === task.session?.id) scope.adopt(heir.id);
  const exitCode = printOutcome(cli, await workUntilIdle(cli, hub, store.log.lastSeq()));
  return isOrderly ? exitCode : 1;
}
