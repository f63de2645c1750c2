// What senders and people do. Each function gives a call to make on some hub, or nothing if there is no occasion.
import { AutoloopError } from "../../../src/text/errors.js";
import { cardView } from "../../../src/views/items.js";
import { APPROVER } from "./chat.js";
import { FOREIGN } from "./record.js";
import { FORGES, RULE_NAMES } from "./rules.js";

export const CALLS = {
  emit(life) {
    const { dice, record } = life;
    const number = life.unique();
    const source = dice.below(5) < 2 ? dice.pick(FORGES) : "cli";
    const isOfSubject = dice.oneIn(source === "cli" ? 8 : 3);
    const types = source === "cli" ? ["poke", "poke", "look", "burst", "burst"] : ["poke"];
    const names = source === "cli" ? ["a", "a", "b", "c"] : ["a"];
    const event = {
      source,
      type: isOfSubject ? `${FOREIGN} type` : dice.pick(types),
      key: dice.oneIn(4) ? undefined : `${FOREIGN} ${number}`,
      subject: isOfSubject || !dice.oneIn(3) ? `${FOREIGN} ${dice.pick(names)}` : undefined,
      subjectState: isOfSubject ? dice.pick(["closed", "reopened"]) : undefined,
      actor: FOREIGN,
      data: { number, text: FOREIGN },
    };
    record.sent.set(number, event);
    return send(life, event);
  },

  /** A sender tries again when it heard nothing, and sometimes when it did. */
  resend(life) {
    const event = life.dice.pick([...life.record.sent.values()].filter(({ key }) => key).slice(-4));
    return event && send(life, event);
  },

  answer(life) {
    const { dice, observer, record } = life;
    const cards = dice.oneIn(6) ? life.rows("cards", "ORDER BY id DESC LIMIT 5") : observer.state.openDecisions(10);
    if (cards.length === 0) return undefined;
    const card = cardView(observer.state, dice.pick(cards));
    const number = life.unique();
    const option = dice.pick([1, 1, 1, 1, 2, 9]);
    const edit = card.kind === "approval" && dice.oneIn(4) ? `edited ${number}` : undefined;
    const attempt = record.answerGiven({ by: `person ${number}`, card, option, edit });
    return async (hub) => {
      await hub.answer(card.id, { by: attempt.by, option, edit, text: "A person's words" });
      record.answerAccepted(attempt);
    };
  },

  stop(life) {
    const task = life.dice.pick(life.rows("tasks", "WHERE live IS NOT NULL"));
    return task && ((hub) => hub.stop(task.id));
  },

  pause: (life) => (hub) => hub.pause(life.dice.pick([undefined, ...RULE_NAMES])),
  resume: ({ observer }) => observer.state.pauses().length > 0 && ((hub) => hub.resume()),
  run: (life) => (hub) => hub.run(life.dice.pick(RULE_NAMES)),
  /** It decides and takes all back, which nothing may remember. */
  rehearse: () => (hub) => hub.rehearse({ type: "poke", subject: `${FOREIGN} a` }),

  goal(life) {
    const { dice, record } = life;
    const { state } = life.observer;
    if (!state.find("goals", "g"))
      return ({ goals }) => goals.add("g", { rule: "writer", objective: "Finish", quota: { rounds: 5 } });
    const { id, lease } = dice.pick(state.unfinishedTodos("g")) ?? {};
    const anyTime = [
      ({ goals }) => goals.todo("g", "Do it", { after: id && dice.oneIn(2) ? [id] : [] }),
      ({ goals }) => goals.todo("g", "Decide", { mine: true, before: id ? [id] : [] }),
      ({ goals }) => goals.todo("g", "Go round", { after: id ? [id] : [], before: id ? [id] : [] }),
      ({ goals }) => goals.claim("g", { duration: "5m" }),
      ({ goals }) => goals.next("g"),
    ];
    const onTodo = [
      ({ goals }) => {
        const { by } = record.answerGiven({ by: `person ${life.unique()}`, card: {}, todo: id });
        return goals.done("g", id, { lease: lease?.id, by });
      },
      ({ goals }) => goals.release("g", id, { lease: lease?.id ?? "none" }),
      ({ goals }) => goals.drop("g", id),
      ({ goals }) => goals.retry("g", id),
    ];
    return dice.pick(lease ? onTodo : id ? [...anyTime, ...onTodo] : anyTime);
  },
};

/** A refusal is an answer like any other, also that of a hub which has closed between two steps of a call. */
export function refusable(life, call) {
  return (hub) =>
    call(hub).catch((error) => {
      const isRefusal = error.kind === "refused" || error.message.startsWith("The hub is closed");
      if (error instanceof AutoloopError && isRefusal) life.count("call refused");
      else life.failUnlessForeseen(error);
    });
}

/** Presses a button or replies in words, on a message that may be long out of date. */
export function press(life, { ref, message }) {
  const { dice, chat, record } = life;
  const user = { id: dice.oneIn(8) ? "stranger" : APPROVER, name: String(life.unique()) };
  const index = message.textValue && dice.oneIn(4) ? undefined : dice.pick([0, 0, message.buttons.length - 1]);
  const option = index === undefined || message.kind === "notice" ? undefined : index + 1;
  const attempt = { by: `chat:${user.id} (${user.name})`, card: message.card, option };
  if (user.id === APPROVER) record.answerGiven(attempt);
  const what =
    index === undefined
      ? { message: { id: user.name, user, replyTo: ref, text: "A person's words" } }
      : { press: { value: message.buttons[index].value, user } };
  chat.receive({ ...what, onAccepted: () => record.answerAccepted(attempt) });
}

function send({ record }, event) {
  return async (hub) => record.eventAccepted(event, await hub.emit(event));
}
