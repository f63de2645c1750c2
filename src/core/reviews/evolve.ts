import { merge, update, type RowChange } from "../changes.js";
import type { FactOf } from "../facts.js";
import type { Evolvers } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { hasReturned } from "../rounds/results.js";
import type { Round } from "../rounds/rows.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import type { ReviewFact } from "./facts.js";
import type { TaskReview } from "./rows.js";

const UNREVIEWED: TaskReview = { outcome: "done", returns: 0 };

export const reviewEvolvers: Evolvers<ReviewFact> = {
  "review.requested"(state, { task: id, digest, outcome }) {
    const task = state.get("tasks", id);
    const { returns, opinion } = task.review ?? UNREVIEWED;
    const review: TaskReview = { role: "review", digest, outcome, returns, earlierObjections: opinion?.objections };
    return [update("tasks", task, { review })];
  },
  "review.missed": (state, { task }) => changeReview(state, task, { hasMissed: true }),
  "review.finished"(state, { task: id, opinion, isReturned, summary: moved }) {
    const { review = UNREVIEWED, summary: earlier } = state.get("tasks", id);
    const summary = moved ?? earlier;
    const returned = isReturned ? { returned: { summary }, returns: review.returns + 1 } : {};
    return changeReview(state, id, { role: undefined, opinion, ...returned }, { summary });
  },
  "review.declined"(state, { task: id, answer }) {
    const { opinion, returned } = state.get("tasks", id).review ?? UNREVIEWED;
    const declined = { opinion: opinion && merge(opinion, { answer }), returned: undefined };
    // The work is as it was, so the summary that describes it is the earlier one.
    return changeReview(state, id, declined, { summary: returned?.summary });
  },
  "landing.requested": (state, { task }) => changeReview(state, task, { role: "landing" }),
};

function changeReview(state: State, id: TaskId, fields: Partial<TaskReview>, ofTask?: Partial<Task>): RowChange[] {
  const task = state.get("tasks", id);
  return [update("tasks", task, { ...ofTask, retries: 0, review: merge(task.review ?? UNREVIEWED, fields) })];
}

/** A task's review once a round has started. The author's round cancels a review or a landing that was due. */
export function reviewAtStart({ review }: Task, { role }: Round): TaskReview | undefined {
  return review && merge(review, { role });
}

/** What a round with a role changes of its task. The author's session, input and diff stay as they are. */
export function taskAfterRole(task: Task, round: Round, { outcome, summary }: FactOf<"round.finished">): Partial<Task> {
  if (outcome === "not-started") return { rounds: round.number - 1 };
  const hasTriedToLand = round.role === "landing" && hasReturned(outcome);
  return hasTriedToLand ? { review: task.review && merge(task.review, { role: undefined }), summary, retries: 0 } : {};
}

/** A task's review once a person has reopened the task. The author goes first, and may be objected to anew. */
export function reviewAfterReopening({ review }: Task): TaskReview | undefined {
  return review && merge(review, { role: undefined, returns: 0 });
}
