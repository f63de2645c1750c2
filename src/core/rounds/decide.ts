import { admit } from "../admission.js";
import { notifyUngated, withdrawUngatedNotice } from "../agents/outages.js";
import { notify, withdrawCrowdedNotice, withdrawNotice } from "../cards/lifecycle.js";
import type { Deciders, Decision } from "../handlers.js";
import { currentRole, effectiveRuleOf, ruleOfTask } from "../rules/effective-rule.js";
import { agentOf, type Agent } from "../rules/rule.js";
import type { State } from "../state.js";
import { holdAtLimit } from "../tasks/lifecycle.js";
import type { Session, Task } from "../tasks/rows.js";
import { agentOnMachine } from "../workers/types.js";
import type { RoundCommand } from "./commands.js";
import { finishRound } from "./finish.js";
import type { UnmetRequirement } from "./workspace.js";

/** The key of the notice that there is no sandbox, which all rules share. */
const SANDBOX_NOTICE = "lacking-sandbox";

export const roundDeciders: Deciders<RoundCommand> = {
  "start-task": startTask,
  "finish-round": (state, { round, result }, now) => finishRound(state, round, result, now),
};

/** Starts a queued task's action or round if admission allows it. Under most holds the task just stays queued. */
function* startTask(state: State, command: RoundCommand & { type: "start-task" }, now: number): Decision {
  const task = state.get("tasks", command.task);
  if (task.state !== "queued") return;

  const admission = admit(state, task, command.place, now, command.today);
  if (admission.reason === "limit") return yield* holdAtLimit(state, task, admission.topic);
  if (admission.reason === "lacking") return yield* notifyUnmet(state, task, admission.lack);
  if (admission.reason === "open-cards") return yield* notifyCrowded(state, task, admission.limit, command.today.date);
  if (admission.reason !== "go") return;

  const [rule, { version }] = [effectiveRuleOf(state, task), state.get("rules", task.rule)];
  const { batch, directory, workTree, cloned, hub, worker } = admission;
  const run = { task: task.id, rule: rule.name, version, access: rule.access, worker, directory, workTree, cloned };
  if (task.action) return yield { type: "action.started", action: task.action, ...run };

  const agent = agentOf(rule, task.rung);
  const first = agentOf(ruleOfTask(state, task), task.rung).name;
  const { fallback } = rule;
  const role = currentRole(rule, task);
  const last = role ? undefined : task.session;
  const changesHands =
    fallback && last && last.agent !== agent.name && [last.agent, agent.name].includes(fallback.name);
  const kept = changesHands ? last.aside : last;
  const session = canResume(kept, agent, directory) ? kept?.id : undefined;
  yield* withdrawNotice(state, `lacking:${rule.name}`);
  if (worker === undefined && (agent.program ?? rule.verify) && !rule.sandbox)
    yield* withdrawNotice(state, SANDBOX_NOTICE);
  // A failed proof on this machine would have been an unmet requirement, so the agent's notice is out of date.
  if (worker === undefined && agent.program) yield* withdrawUngatedNotice(state, agentOnMachine(agent.name, worker));
  yield {
    type: "round.started",
    round: `r${state.nextNumber("rounds")}`,
    ...run,
    number: task.rounds + 1,
    agent: agent.name,
    role,
    insteadOf: !role && agent.name === fallback?.name && agent.name !== first ? first : undefined,
    changesHands: changesHands || undefined,
    use: agent.use,
    session: session ?? command.newSession,
    resumed: session !== undefined,
    date: command.today.date,
    hub,
    ...batch,
    lastMessage: task.messages?.last,
  };
  yield* withdrawCrowdedNotice(state, rule.name);
}

function* notifyUnmet(state: State, task: Task, lack: UnmetRequirement): Decision {
  // A missing secret gives no notice, since another hub may well have it.
  if (lack.what === "secret") return;
  if (lack.what === "gate") {
    const agent = agentOnMachine(agentOf(effectiveRuleOf(state, task), task.rung).name, undefined);
    return yield* notifyUngated(state, agent, lack, { task: task.id, rule: task.rule });
  }
  const once = JSON.stringify([task.rule, state.get("rules", task.rule).lastRound, lack.name]);
  const key = lack.what === "sandbox" ? SANDBOX_NOTICE : `lacking:${task.rule}`;
  yield* notify(state, { about: "lacking", lack }, { task: task.id, rule: task.rule, once }, key);
}

function* notifyCrowded(state: State, { rule }: Task, limit: number, date: string): Decision {
  const key = `crowded:${rule}`;
  if (!state.openCard(key)) yield* notify(state, { about: "crowded", limit }, { rule, once: `${key}/${date}` }, key);
}

function canResume(session: Session | undefined, agent: Agent, directory: string | undefined): boolean {
  return session?.agent === agent.name && session.use === agent.use && session.directory === directory;
}
