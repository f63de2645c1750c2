import * as z from "zod/mini";
import { hostsOf } from "../../../core/cards/topics.js";
import { findRequest } from "../../../core/requests/handlers.js";
import { cardView } from "../../../views/items.js";
import { readSnapshot } from "../../reads.js";
import { requireRole } from "../call.js";
import { defineCommand } from "../definition.js";
import { actor, boundedText, flag, id, refuseSecretIn, shortText } from "../fields.js";
import { parseId } from "../ids.js";

const MAX_TEXT_LENGTH = 100_000;

export const answer = defineCommand({
  name: "answer",
  noun: "An answer",
  input: {
    card: id,
    option: z.optional(z.union([z.int(), boundedText(0, MAX_TEXT_LENGTH)], "must be a position or a label")),
    text: z.optional(boundedText(0, MAX_TEXT_LENGTH, ". Put the rest in a file, and name it")),
    edit: z.optional(boundedText(0, MAX_TEXT_LENGTH)),
    always: flag,
    version: z.optional(shortText),
    by: actor,
  },
  access: {
    role: "member",
    library: true,
    api: { path: "/api/cards/:card/answer", body: ["option", "text", "edit", "always", "version"] },
  },
  async handle({ deps, state, caller, commit, mask, by, person }, input) {
    const { edit, always, version } = input;
    if (always) requireRole(person, "owner", "always");
    const card = parseId("c", input.card);
    const row = readSnapshot(deps, () => state.find("cards", card));
    const isAboutHosts = row !== undefined && hostsOf(row.topic) !== undefined;
    const impliedOption = always ? (isAboutHosts ? "always" : "approve") : undefined;
    const { option = impliedOption, text } = mask({ option: input.option, text: input.text });
    refuseSecretIn(edit, mask);

    // A repeated request saves the answer to the rule again, in case the first was cut off after its commit.
    const { requestKey } = caller;
    const isRepeat = () => requestKey !== undefined && readSnapshot(deps, () => findRequest(state, requestKey));
    const maySave = row && (always || isAboutHosts) && (row.state === "open" || isRepeat());
    const save = maySave
      ? (await import("../always.js")).prepareAlways(deps, row, { option, edit, always })
      : undefined;
    const answered = await commit({ type: "answer-card", card, by, option, text, edit, version }, () =>
      cardView(state, state.get("cards", card)),
    );
    await save?.();
    return answered;
  },
});
