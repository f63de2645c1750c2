// A plan is all that a runner is told about its job. Plans come only from stored state, so any hub can make them.
import type { Action } from "../../core/actions/rows.js";
import { sizeConsentOf } from "../../core/limits/budgets.js";
import type { PullStep } from "../../core/pulls/rows.js";
import { mayHaveRunSinceBackup } from "../../core/restore/since-backup.js";
import type { Execution, Round } from "../../core/rounds/rows.js";
import { effectiveRuleOf, shellText } from "../../core/rules/effective-rule.js";
import { findSource, settingsOf } from "../../core/rules/queries.js";
import { agentOf, type Rule } from "../../core/rules/rule.js";
import { sandboxModeOf } from "../../core/rules/settings.js";
import type { State } from "../../core/state.js";
import { hasEnded, type Task } from "../../core/tasks/rows.js";
import type { ActionPlan, RoundPlan, PullStepPlan } from "../../runner/plan.js";
import { gapsInLog, roundsOf } from "../../store/queries.js";
import type { Store } from "../../store/store.js";
import { pullRequestText } from "../../wording/pulls.js";
import type { WorkspaceSpec } from "../../workspace/spec.js";
import { taskMarker } from "../intake/task-marker.js";
import { reviewerContext, roundContext } from "./context.js";
import type { PlanDeps } from "./deps.js";
import { reviewPlan } from "./review-plan.js";

const MAX_SPANS = 200;

export function roundPlan({ store, home }: PlanDeps, round: Round): RoundPlan {
  const task = store.state.get("tasks", round.task);
  const rule = effectiveRuleOf(store.state, task);
  const agent = agentOf(rule, task.rung);
  const { env: _env, ...gate } = rule.gate;
  // A reviewer reads the work as it is, so no base is fetched for it.
  const deliver = round.role === "review" ? undefined : rule.deliver;
  const reportedActions = (task.news.actions ?? []).map((id) => store.state.get("actions", id));
  return {
    kind: "round",
    agent,
    session: { id: round.session, transcript: round.role ? undefined : task.session?.transcript },
    workspace: workspacePlan(store, rule, round),
    prompt: rule.prompt,
    skill: rule.skill,
    env: { ...agent.env, ...rule.env },
    commandEnv: rule.env,
    verify: rule.verify,
    protect: rule.protect,
    delivers: deliver && {
      settings: deliver,
      pushed: task.pull?.pushed,
      isMerged: task.pull?.merged !== undefined,
    },
    review: reviewPlan(store.state, rule, task, round),
    learn: rule.learn,
    // A clone has its own copy of the remote branches, which a fetch would not reach.
    fetches: rule.fetch && !round.role && round.directory !== undefined && !round.cloned,
    startedAt: round.startedAt,
    actionEnv: actionEnv(rule),
    gate,
    asksFirst: mayHaveRunSinceBackup(store.state, task) || undefined,
    grants: reportedActions.filter(({ grantedTo }) => grantedTo === round.id).map(({ command }) => command),
    spans: spansOf(store, task),
    emits: rule.emits,
    roundTimeMs: rule.limits.roundTimeMs,
    hasNoDirectory: round.directory === undefined,
    acceptsSize: round.directory !== undefined && store.state.find("told", sizeConsentOf(round)) !== undefined,
    acceptedHead: task.news.acceptedHead,
    attachment:
      round.terminal === undefined
        ? undefined
        : { terminal: round.terminal, hasEnded: hasEnded(task), isDone: task.state === "done" },
    context: round.role === "review" ? reviewerContext(store, task, round) : roundContext({ store, home }, task, round),
  };
}

export function actionPlan({ store, home }: PlanDeps, action: Action & Execution): ActionPlan {
  const task = store.state.get("tasks", action.task);
  const rule = effectiveRuleOf(store.state, task);
  const { command, proposal } = action;
  return {
    kind: "action",
    task: action.task,
    hasNoDirectory: action.directory === undefined,
    command,
    proposal,
    step: proposal.step && stepPlan({ store, home }, task, rule, proposal.step),
    workspace: workspacePlan(store, rule, action),
    env: actionEnv(rule),
    timeoutMs: rule.limits.roundTimeMs,
  };
}

function stepPlan({ store, home }: PlanDeps, task: Task, rule: Rule, step: PullStep): PullStepPlan | undefined {
  const { state } = store;
  const { deliver, verify = "" } = rule;
  if (!deliver) return undefined;
  const { pull } = task;
  // Only a forge's event may name the issue to close. Any other sender could otherwise have any issue closed.
  const [first] = state.deliveriesAfter(task.id, 0, 1).map(({ event }) => state.get("events", event));
  const isIssue = first && /^(issues?|work_item)\./.test(first.type) && findSource(state, first.source)?.isForge;
  const closes = isIssue ? /^[\w.-]+(\/[\w.-]+)+#\d+$/.exec(task.subject ?? "")?.[0] : undefined;
  return {
    step,
    deliver,
    pull: pull && {
      number: pull.number,
      pushed: pull.pushed,
      branch: pull.branch,
      fork: pull.fork,
      mayBeFollowed: (pull.wantsFollowUp || pull.merged !== undefined) && task.changes?.count !== 0,
    },
    update:
      step.do === "update"
        ? { command: verify, protect: rule.protect ?? [], env: rule.env, spans: spansOf(store, task) }
        : undefined,
    doubt: mayHaveRunSinceBackup(state, task)
      ? { gaps: gapsInLog(store), taskCreatedAt: task.createdAt, closes }
      : undefined,
    ...pullRequestText(task, { verify: shellText(verify), closes, mark: taskMarker(home, task) }),
  };
}

function spansOf(store: Store, { id }: Task): RoundPlan["spans"] {
  return roundsOf(store, id, MAX_SPANS).map(({ startedAt, finishedAt }) =>
    finishedAt ? [startedAt, finishedAt] : [startedAt],
  );
}

/** The variables of an approved action. The agent's own variables are left out, because they hold its login. */
function actionEnv({ env, gate }: Rule) {
  return { ...env, ...gate.env };
}

/** The name of a task's folder under `tasks/`. Later tasks that reuse the task's session share the folder. */
export function taskFolderName(state: State, task: Task): string {
  const first = task.heirTo ? state.get("tasks", task.heirTo) : task;
  return `${first.id}-${first.createdAt.toString(36)}`;
}

function workspacePlan({ state }: Store, rule: Rule, job: Execution & Pick<Round, "role">): WorkspaceSpec {
  const { task: id, directory, cloned, access } = job;
  // A review has its rule's access in the log, so that nothing else writes in its directory meanwhile. It only reads.
  const isReview = job.role === "review";
  const task = state.get("tasks", id);
  const { read = [], write = [] } = agentOf(rule, task.rung).paths ?? {};
  return {
    directory: directory ?? process.cwd(),
    key: taskFolderName(state, task),
    rule: rule.name,
    hasOwnCache: task.oneOff?.settings.cwd === undefined ? undefined : true,
    access: isReview ? "read" : access,
    clone: cloned ? (rule.clone ?? { copy: [] }) : undefined,
    imported: importedWork(task),
    paths: isReview
      ? { read: [...read, ...rule.paths.read, ...rule.paths.write], write }
      : { read: [...read, ...rule.paths.read], write: [...write, ...rule.paths.write] },
    network: rule.network,
    hosts: task.hosts,
    sandbox: sandboxModeOf(settingsOf(state), rule),
    rulesFiles: state.find("origins", "files")?.files ?? [],
  };
}

function importedWork({ clone, changes, goal }: Task): WorkspaceSpec["imported"] {
  const [base, { branch, commit: delivered } = {}] = [changes?.start.commit, clone];
  // The branch of a goal's task may be the goal's own.
  return base && branch && delivered && goal === undefined ? { base, branch, delivered } : undefined;
}
