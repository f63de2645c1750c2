import { expect, test } from "vitest";
import { cardVersionOf } from "../../../src/core/cards/rows.js";
import { refusalOfAccess } from "../../../src/core/people/authorize.js";
import { ASK, given, refusalOf, rule } from "../../support/core.js";

/** c1 and c2 are the notices of finished tasks, and c3 is a question. */
function givenCards(fields = {}) {
  const core = given([rule({ tell: "always", ...fields })]);
  for (const reply of [{ summary: "One" }, { summary: "Two" }, ASK]) {
    core.emit();
    core.runAll(() => reply);
  }
  const seen = (card) => ({ card, version: cardVersionOf(core.card(card)) });
  return { core, seen, dismissal: (...notices) => ({ type: "dismiss-notices", notices, by: "ann" }) };
}

test("notices are dismissed together, each once", () => {
  const { core, seen, dismissal } = givenCards();
  expect(core.when(dismissal(seen("c2"), seen("c1"), seen("c2")))).toMatchObject([
    { type: "card.answered", card: "c2", by: "ann" },
    { type: "card.answered", card: "c1", by: "ann" },
  ]);
  expect(core.card("c1").answer).toEqual({ by: "ann" });
  expect(core.openCards().map(({ id }) => id)).toEqual(["c3"]);
});

test("a notice that has another version stays open, and the others go", () => {
  const { core, seen, dismissal } = givenCards();
  expect(core.when(dismissal({ card: "c1", version: "old" }, seen("c2")))).toMatchObject([{ card: "c2" }]);
  expect(core.card("c1").state).toBe("open");
});

test("a decision or an unknown card in the list refuses all of it", () => {
  const { core, seen, dismissal } = givenCards();
  const refusalWith = (other) => refusalOf(() => core.when(dismissal(seen("c1"), other)));
  expect(refusalWith(seen("c3"))).toEqual({ code: "not-a-notice", card: core.card("c3") });
  expect(refusalWith({ card: "c9", version: "any" })).toEqual({ code: "unknown-id", id: "c9" });
  expect(core.openCards()).toHaveLength(3);
});

test("a member may dismiss only the notices that they may answer", () => {
  const { core, seen, dismissal } = givenCards({ cards: { approvers: ["ann"] } });
  const command = dismissal({ card: "c9", version: "any" }, seen("c1"));
  const refusalFor = (name) => refusalOfAccess(core.state, { name, role: "member" }, command);
  expect(refusalFor("ann")).toBeUndefined();
  expect(refusalFor("bob")).toMatchObject({ code: "forbidden", lacks: "card", card: "c1" });
});
