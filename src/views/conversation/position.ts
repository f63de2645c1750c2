import type { RecordedFact } from "../../core/facts.js";
import type { ActionId, RoundId, TaskId } from "../../core/ids.js";
import { OutputLog } from "../../runner/output-log.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import type { ViewContext } from "../items.js";

export type JobId = RoundId | ActionId;

/**
 * A place in a task's conversation. The task's facts up to `seq` lie before it. If a job is running at that place,
 * the first `offset` bytes of that job's record lie before it too.
 */
export interface Position {
  seq: number;
  job?: JobId;
  offset: number;
}

export function formatCursor({ seq, job, offset }: Position): string {
  return job ? `${seq}.${job}.${offset}` : `${seq}`;
}

/** Reads a page's cursor, the word `start`, or the id of one of the task's rounds, which stands for that round's start. */
export function parseCursor(from: ViewContext, task: TaskId, cursor: string): Position {
  if (cursor === "start") return { seq: 0, offset: 0 };
  const [, seq, job, offset = 0] = /^(\d{1,15})(?:\.([ra]\d{1,15})\.(\d{1,15}))?$/.exec(cursor) ?? [];
  if (seq !== undefined && (!job || findJob(from, job as JobId)?.task === task))
    return { seq: Number(seq), job: job as JobId | undefined, offset: Number(offset) };
  if (/^r\d+$/.test(cursor))
    for (const fact of from.store.log.walkTask(task, 0, "forward"))
      if (boundaryOf(fact)?.job === cursor) return { seq: fact.seq - 1, offset: 0 };
  const fix = `Give a page's "before" or "after", the id of one of its rounds, or "start".`;
  throw new AutoloopError("usage", `${quoted(`${cursor}`)} is no place in the conversation of ${task}. ${fix}`);
}

/** The end of a task's conversation, as it is now. */
export function endOf(from: ViewContext, task: TaskId): Position {
  const job = from.store.state.runningJobs().find((each) => each.task === task)?.id;
  const record = job && findRecord(from, job);
  // The runner may be in the middle of a write, so the end is that of the last whole line.
  const offset = record?.linesBefore(record.extent().end).at(-1)?.end ?? 0;
  return { seq: from.store.log.lastSeq(), job, offset };
}

/** The job that a fact starts or finishes, if any. */
export function boundaryOf(fact: RecordedFact): { job: JobId; isStart: boolean } | undefined {
  const isStart = fact.type.endsWith(".started");
  if (fact.type === "round.started" || fact.type === "round.finished") return { job: fact.round, isStart };
  if (fact.type === "attachment.started" || fact.type === "attachment.finished") return { job: fact.round, isStart };
  return fact.type === "action.started" || fact.type === "action.finished" ? { job: fact.action, isStart } : undefined;
}

/** Returns a job's record, which is empty if the job has no folder. Undefined for an action that never started. */
export function findRecord(from: ViewContext, id: JobId): OutputLog | undefined {
  const startedAt = findJob(from, id)?.startedAt;
  return startedAt === undefined ? undefined : new OutputLog(from.home.runFolder({ id, startedAt }));
}

function findJob({ store: { state } }: ViewContext, id: JobId) {
  return id.startsWith("r") ? state.find("rounds", id as RoundId) : state.find("actions", id as ActionId);
}
