import { chainOf } from "../budgets.js";
import { deadlineId, put, remove, type Change } from "../changes.js";
import type { LimitFact } from "../facts.js";
import type { State } from "../state.js";

export function evolveLimits(state: State, fact: LimitFact): Change[] {
  switch (fact.type) {
    case "chain.extended": {
      const chain = chainOf(state, fact.chain);
      const extra = { extraHops: chain.extraHops + fact.hops, extraRounds: chain.extraRounds + fact.rounds };
      return [put("chains", { ...chain, ...extra })];
    }
    case "subject.extended":
      return [remove("subjects", fact.subject)];
    case "outage.noticed": {
      const { agent, error, until } = fact;
      const failures = (state.find("outages", agent)?.failures ?? 0) + 1;
      return [
        put("outages", { id: agent, error, until, failures }),
        put("deadlines", { id: deadlineId("outage", agent), at: until, kind: "outage", agent }),
      ];
    }
    case "outage.eased":
      return [
        put("outages", { ...state.get("outages", fact.agent), probing: true }),
        remove("deadlines", deadlineId("outage", fact.agent)),
      ];
    case "outage.ended":
      return [remove("outages", fact.agent), remove("deadlines", deadlineId("outage", fact.agent))];
  }
}
