export { open, type OpenOptions } from "./hub/open.js";
export { AutoloopError, type ErrorKind } from "./text/errors.js";
export type { RecordedFact as Fact } from "./core/facts.js";
export type { AnswerInput, AskOptions, Hub, NewEvent, SayOptions, Settled, TaskSelection } from "./hub/hub.js";
export type { DoOptions, FailedTasks, RetryOptions } from "./hub/hub.js";
export type { RetryView } from "./hub/commands/definitions/retry.js";
export type { Receipt } from "./hub/intake/receipts.js";
export type { CardView, EventView, LessonView, RoundView, TakeView, TaskView, UndoView } from "./views/items.js";
export type { FinishedTask } from "./core/tasks/finished.js";
export type { ConversationItem } from "./views/conversation/items.js";
export type { ConversationOptions, ConversationPage } from "./views/conversation/page.js";
export type { Rehearsal } from "./views/rehearsal.js";
export type { MessageView, SayView } from "./views/messages.js";
export type { LineComment } from "./core/messages/rows.js";
export type { StartedTask } from "./views/started-task.js";
export type { Status } from "./views/status.js";
export type { Story } from "./views/story.js";
export type { TaskDiff } from "./views/task-diff.js";

export type { AgentReply as Reply } from "./agents/reply.js";
export type { FunctionAgent, RoundControls } from "./runner/function-agent.js";
export type { Context } from "./runner/plan.js";

export type { GoalOptions, Goals, TodoOptions } from "./hub/goals/goals.js";
export type { Claim, GoalChange } from "./views/goal-changes.js";
export type { GoalDetail, GoalView, NextView, TodoView } from "./views/goals.js";

export { claude, codex, command, gemini, ladder, opencode, workList, type ModelActOptions } from "./loop/acts.js";
export { maxRounds, maxTime, maxTokens, maxUsd, noProgress } from "./loop/conditions.js";
export { runLoop } from "./loop/loop.js";
export { reflexion } from "./loop/reflexion.js";
export type { Condition } from "./core/limits/rows.js";
export type { Act, Judgement, LoopOptions, LoopResult, Step } from "./loop/types.js";
export type { Episode, Evaluator, ReflexionOptions, ReflexionResult } from "./loop/reflexion.js";
