// People start tasks, talk to them, retry them, attach to them, and send notices and questions from scripts, whatever the tasks are doing.
import { join } from "node:path";
import { attachedRuleOf } from "../../../src/core/attachments/decide.js";
import { commitCommand } from "../../../src/hub/commands/call.js";
import { findPlacement } from "../../../src/hub/machine/machine.js";
import { APPROVER } from "./chat.js";
import { machine } from "./machine.js";
import { FOREIGN } from "./record.js";
import { RULE_NAMES } from "./rules.js";

export const TALK_CALLS = {
  say(life) {
    const task = life.dice.pick(life.rows("tasks", life.dice.oneIn(3) ? RUNNING : LATEST));
    return task && say(life, task.id);
  },

  /** The words of a one-off task are its first message, so all that holds for messages holds for them. */
  do(life) {
    const { dice, conversations } = life;
    const by = `person ${life.unique()}`;
    const text = conversations.say(by);
    const own = { to: dice.pick(["first", "second"]), cwd: join(life.folder, "app"), inPlace: true };
    const options = {
      ...(dice.oneIn(3) ? own : { rule: dice.pick(RULE_NAMES) }),
      by,
      quote: dice.pick([undefined, FOREIGN]),
      at: dice.oneIn(4) ? "in 2m" : undefined,
    };
    return async (hub) => {
      await hub.do(text, options);
      conversations.messageAccepted(text);
      life.count("one-offs acknowledged");
    };
  },

  retry(life) {
    const { dice } = life;
    const tasks = life.rows("tasks", "WHERE ended IN ('failed', 'stopped') ORDER BY id DESC LIMIT 4");
    const named = () => [dice.pick(tasks).id, ...(dice.oneIn(5) ? [dice.pick(life.rows("tasks", LATEST)).id] : [])];
    return tasks.length > 0 && retry(life, dice.oneIn(6) ? { failed: true } : named());
  },

  /** The task is reopened while its stopped round may still be exiting. */
  stopAndGoOn(life) {
    const task = life.dice.pick(life.rows("tasks", RUNNING));
    if (!task) return undefined;
    const stop = (hub) => hub.stop(task.id);
    const calls = life.dice.oneIn(2) ? [stop, say(life, task.id)] : [say(life, task.id), stop, retry(life, task.id)];
    return async (hub) => {
      for (const call of calls) await call(hub);
    };
  },

  /** The attachment ends as any job does: when it is let finish, stopped, or its runner is killed. */
  attach(life) {
    const task = life.dice.pick(life.rows("tasks", LATEST).filter(({ session }) => session?.transcript));
    return task && (({ engine }) => attach(engine, task.id));
  },

  notify({ dice, record }) {
    const text = `Notice ${dice.below(30)}`;
    return async (hub) => record.cardAccepted(await hub.notify(text), text);
  },

  ask({ dice, record }) {
    const text = `${FOREIGN} ${dice.below(5)}?`;
    const options = { options: ["Yes", "No"], rule: dice.pick([undefined, ...RULE_NAMES]) };
    return async (hub) => record.cardAccepted(await hub.ask(text, options), text);
  },
};

const RUNNING = "WHERE live = 'running'";
const LATEST = "ORDER BY id DESC LIMIT 8";

/** Replies in the chat to a task's notice, and quotes a sender's words. */
export function replyToNotice(life, { ref }) {
  const { dice, chat, conversations } = life;
  const user = { id: dice.oneIn(8) ? "stranger" : APPROVER, name: String(life.unique()) };
  const words = user.id === APPROVER ? conversations.say(`chat:${user.id} (${user.name})`) : FOREIGN;
  const message = { id: user.name, user, sentAt: machine.now, replyTo: ref, text: `> ${FOREIGN}\n${words}` };
  chat.receive({ message, onAccepted: () => conversations.messageAccepted(words) });
}

function say(life, task) {
  const by = `person ${life.unique()}`;
  const text = life.conversations.say(by, task);
  const quote = life.dice.pick([undefined, FOREIGN]);
  return (hub) => hub.say(task, text, { by, quote }).then(() => life.conversations.messageAccepted(text));
}

async function attach(engine, id) {
  const { state } = engine.store;
  const task = state.get("tasks", id);
  const place = findPlacement(engine.machine, attachedRuleOf(state, task), task, false);
  const command = { type: "attach-task", task: id, by: "ann", terminal: "terminal", place, today: engine.today() };
  if (!place.lack) await commitCommand(engine, command, () => {}, {});
}

function retry(life, which) {
  const { dice, conversations } = life;
  const by = `person ${life.unique()}`;
  const options = { by, fresh: dice.oneIn(3), to: dice.oneIn(5) ? dice.pick(["first", "second"]) : undefined };
  conversations.retriers.add(by);
  return async (hub) => conversations.retryAccepted(by, await hub.retry(which, options));
}
