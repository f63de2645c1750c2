import * as z from "zod/mini";
import { defineCommand } from "../definition.js";
import { id, shortText } from "../fields.js";
import { parseId } from "../ids.js";

const MAX_NOTICES = 500;
const NOTICES = `must be a list of 1 to ${MAX_NOTICES} notices, each with its "card" and "version"`;

export const dismiss = defineCommand({
  name: "dismiss",
  input: {
    notices: z
      .array(z.strictObject({ card: id, version: shortText }, NOTICES), NOTICES)
      .check(z.minLength(1, NOTICES), z.maxLength(MAX_NOTICES, NOTICES)),
  },
  access: { role: "member", api: { path: "/api/dismiss", body: ["notices"] } },
  handle({ state, commit, by }, input) {
    const notices = input.notices.map(({ card, version }) => ({ card: parseId("c", card), version }));
    return commit({ type: "dismiss-notices", notices, by }, (facts) => ({
      dismissed: facts.flatMap((fact) => (fact.type === "card.answered" ? fact.card : [])),
      /** The notices that stay open, because they have changed since the caller read them. */
      changed: notices.map(({ card }) => card).filter((card) => state.get("cards", card).state === "open"),
    }));
  },
});
