import type { RecordedFact } from "../../core/facts.js";
import { isRound, type Job } from "../../core/rounds/job.js";
import type { Deps } from "../../hub/engine/capabilities.js";
import { followFacts } from "../../hub/reads.js";
import { formatDuration } from "../../text/duration.js";
import { UNFINISHED } from "../../runner/output-log.js";
import { describeFact } from "../../wording/facts.js";
import type { Cli } from "../cli.js";
import { dim, styled, type Span } from "../terminal.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MAX_ENDINGS_SHOWN = 100;

/** Prints the progress of the tasks in the hub's scope as it happens. Returns a function that ends the display. */
export function showLive(
  { out }: Cli,
  { store, scope, signals }: Deps<"store" | "scope" | "signals">,
  { after, withOutput }: { after: number; withOutput: boolean },
): () => void {
  const isOwn = ({ task }: Pick<Job, "task">) => scope.covers(store.state.get("tasks", task));

  let endings = 0;
  const unsubscribe = followFacts({ store, signals }, after, (fact) => {
    const mark = markOf(fact);
    if (!mark || !("task" in fact) || !fact.task || !isOwn({ task: fact.task })) return;
    // Stopping a runaway chain may end thousands of tasks at once.
    if (fact.type === "task.ended" && fact.state === "stopped" && (endings += 1) > MAX_ENDINGS_SHOWN) return;
    // A failure's reason is left out here, because the command prints it as an error at its end.
    const isFailure = fact.type === "task.ended" && fact.state === "failed";
    out.paragraph([mark, " "], describeFact(store.state, isFailure ? { ...fact, reason: undefined } : fact));
  });

  const onProgress = (job: Job, line: string) => {
    if (withOutput && isOwn(job) && !line.endsWith(UNFINISHED)) out.paragraph([dim(`  ${job.id} │ `)], line, "dim");
  };
  signals.on("progress", onProgress);

  let frame = 0;
  const animate = () => {
    const running = store.state
      .runningJobs()
      .map((job) => `${job.id} ${isRound(job) ? job.agent : "action"} ${sinceStart(job)}`);
    out.setFooter(`${SPINNER[(frame += 1) % SPINNER.length]} ${running.join(", ") || "waiting"} · Ctrl-C detaches`);
  };
  const animation = out.isLive ? setInterval(animate, FRAME_MS) : undefined;

  return () => {
    clearInterval(animation);
    signals.off("progress", onProgress);
    unsubscribe();
    out.setFooter("");
  };
}

/** The mark to print before a fact, or `undefined` if the live display leaves that fact out. */
function markOf(fact: RecordedFact): Span {
  if (fact.type === "round.started" || fact.type === "action.started") return styled("cyan", "►");
  if (fact.type === "round.finished" || fact.type === "action.finished") return dim("■");
  if (fact.type === "attachment.stopped") return dim("×");
  if (fact.type === "verify.finished")
    return fact.exitCode !== 0 ? styled("red", "✗") : fact.changedTests ? styled("yellow", "!") : styled("green", "✓");
  if (fact.type === "review.finished" && fact.opinion.verdict === "approved") return styled("green", "✓");
  if (["review.finished", "review.missed", "review.declined"].includes(fact.type)) return styled("yellow", "!");
  if (fact.type === "todo.claimed") return styled("cyan", "○");
  if (fact.type.startsWith("pull.")) return styled("cyan", "⇡");
  if (fact.type === "task.climbed") return styled("cyan", "↑");
  if (fact.type === "task.slept") return styled("yellow", "…");
  if (fact.type !== "task.ended") return undefined;
  if (fact.state === "stopped") return dim("×");
  return fact.state === "failed" ? styled("red", "✗") : styled("green", "✓");
}

function sinceStart({ startedAt }: Job): string {
  return formatDuration(Math.max(Math.floor((Date.now() - startedAt) / 1000), 1) * 1000);
}
