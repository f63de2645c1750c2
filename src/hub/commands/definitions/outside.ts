// The commands by which a script or an interactive agent reaches the person from outside any task.
import { createHash } from "node:crypto";
import * as z from "zod/mini";
import type { RecordedFact } from "../../../core/facts.js";
import { questionKey } from "../../../core/outside/decide.js";
import { MAX_HOURLY_NOTICES, MAX_OPEN_QUESTIONS } from "../../../core/outside/types.js";
import { MAX_OPTIONS } from "../../../core/rounds/results.js";
import type { State } from "../../../core/state.js";
import { latestCardWithKey } from "../../../store/queries.js";
import { AutoloopError } from "../../../text/errors.js";
import { quoted } from "../../../text/phrases.js";
import { cardView, type CardView } from "../../../views/items.js";
import { defineCommand } from "../definition.js";
import { actor, boundedText, ruleName } from "../fields.js";

const notBlank = z.refine<string>((text) => text.trim() !== "", "must not be blank");
const message = boundedText(1, 10_000, ". Put the rest in a file, and name it").check(notBlank);
const OPTIONS = `must be a list of at most ${MAX_OPTIONS} texts`;

export const notify = defineCommand({
  name: "notify",
  noun: "A notice",
  input: { text: message, by: actor },
  access: {
    role: "owner",
    library: true,
    api: { path: "/api/notify", body: ["text"] },
    mcp: {
      title: "Notify the person",
      description:
        "Sends the person a notice, in their inbox and their channels. " +
        `After ${MAX_HOURLY_NOTICES} in an hour, further notices are folded into one.`,
      effect: "records",
      keys: { text: "Plain text. Its first line is the title" },
    },
  },
  handle({ state, commit, mask, by }, input) {
    const notice = { by, text: mask(input.text).trim() };
    return commit({ type: "notify-person", ...notice, digest: digestOf(notice) }, (facts) => viewCard(state, facts));
  },
});

export const ask = defineCommand({
  name: "ask",
  noun: "A question",
  input: {
    text: message,
    options: z.optional(
      z.array(boundedText(1, 1000).check(notBlank), OPTIONS).check(z.maxLength(MAX_OPTIONS, OPTIONS)),
    ),
    rule: z.optional(ruleName),
    by: actor,
  },
  access: {
    role: "owner",
    library: true,
    api: { path: "/api/ask", body: ["text", "options", "rule"] },
    mcp: {
      title: "Ask the person",
      description:
        "Opens a card with a question, and returns without waiting. Only the person can answer. Call `why` with the " +
        `card's id later, and read \`card.answer\`. At most ${MAX_OPEN_QUESTIONS} questions can be open.`,
      effect: "records",
      keys: {
        text: "The question, as plain text. Its first line is the title",
        options: "The answers to choose from. The person can also write their own",
        rule: "A rule to start with the answer, whatever the answer is",
      },
    },
  },
  handle({ deps, state, commit, mask, by }, { rule, ...input }) {
    const options = mask(input.options ?? []).map((option) => option.trim());
    const repeated = options.find((option, index) => options.indexOf(option) !== index);
    if (repeated !== undefined)
      throw new AutoloopError("usage", `The option ${quoted(repeated)} is given twice. Make each one different.`);
    const question = { by, text: mask(input.text).trim(), options, rule };
    const digest = digestOf(question);
    return commit({ type: "ask-person", ...question, digest }, (facts) => {
      // A question that was already open appends no fact.
      const earlier = facts.length === 0 && latestCardWithKey(deps.store, questionKey(digest));
      return earlier ? cardView(state, earlier) : viewCard(state, facts);
    });
  },
});

function digestOf(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}

/** Returns the card that the facts have opened or repeated. */
function viewCard(state: State, facts: RecordedFact[]): CardView {
  const fact = facts.find((each) => each.type === "card.opened" || each.type === "card.repeated");
  if (!fact) throw new Error("The command opened no card");
  return cardView(state, state.get("cards", fact.card));
}
