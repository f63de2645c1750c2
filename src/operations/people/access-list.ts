import { isDeclaredName, nameOfAccount, OWNER, type People, type Person } from "../../core/people/person.js";
import { approversOfRule } from "../../core/people/approvers.js";
import { ruleNames, settingsOf } from "../../core/rules/queries.js";
import type { State } from "../../core/state.js";
import type { Roster } from "../../system/roster.js";

export interface PersonAccess {
  name: string;
  role: Person["role"];
  /** How many browsers are signed in, how many bearer tokens are valid, and how many sign-in links are still unused. */
  logins: number;
  tokens: number;
  links: number;
  /** The ids that the name stands for in chats and on forges. */
  ids: string[];
}

export interface AccessList {
  people: PersonAccess[];
  /** The approvers in the rules that are ids, and that no name stands for. They are members. */
  unnamed: string[];
}

/** Lists the owner, and then everybody whom the roster or the rules name. `passes` are the valid tokens of every kind. */
export function listAccess(state: State, roster: Roster, passes: { kind: string; person: Person }[]): AccessList {
  const { people = {} } = settingsOf(state);
  const names = new Set([OWNER.name, ...[...roster.names(), ...Object.keys(people)].toSorted()]);
  const count = (name: string, ...kinds: string[]) =>
    passes.filter(({ kind, person }) => person.name === name && kinds.includes(kind)).length;
  return {
    people: [...names].map((name) => ({
      name,
      role: roster.roleOf(name),
      logins: count(name, "login"),
      tokens: count(name, "api", "metrics"),
      links: count(name, "ticket"),
      ids: (isDeclaredName(people, name) && people[name]) || [],
    })),
    unnamed: unnamedApprovers(state, people, names),
  };
}

function unnamedApprovers(state: State, people: People, names: Set<string>): string[] {
  const isName = (entry: string) => names.has(entry.toLowerCase());
  const ofChannels = state
    .channels()
    .flatMap(({ id: service, channel }) =>
      channel.approvers
        .filter((id) => !isName(id) && nameOfAccount(people, { service, id }) === undefined)
        .map((id) => `${service}:${id}`),
    );
  const tied = new Set(Object.values(people).flat());
  const ofRules = ruleNames(state).flatMap((rule) => approversOfRule(state, rule) ?? []);
  return [...new Set([...ofChannels, ...ofRules.filter((entry) => !isName(entry) && !tied.has(entry))])];
}
