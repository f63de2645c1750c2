// Who may answer a card. The inbox, the API, chats, links and threads all ask here.
import { governingRule } from "../cards/policy.js";
import type { Card } from "../cards/rows.js";
import { continueWithoutOption, hostsOf, type Topic } from "../cards/topics.js";
import { ruleOfWait } from "../cards/waits.js";
import { HOST_OPTIONS } from "../network/hosts.js";
import { settingsOf } from "../rules/queries.js";
import type { State } from "../state.js";
import { isApprover, type Person } from "./person.js";

/**
 * Whether a person may answer a card. A member must be an approver of every rule that the card is for. `fallback` is the
 * list that counts if none of those rules has one, such as a channel's own.
 */
export function mayAnswer(state: State, card: Card, person: Person, fallback?: string[]): boolean {
  const lists = approverListsOf(state, card);
  const { people } = settingsOf(state);
  return (lists.length > 0 ? lists : [fallback]).every((approvers) => isApprover(person, approvers, people));
}

/** Whether a person may answer a rule's cards, and so also talk to its tasks, retry them and stop them. */
export function mayActOnRule(state: State, rule: string, person: Person, fallback?: string[]): boolean {
  return isApprover(person, approversOfRule(state, rule) ?? fallback, settingsOf(state).people);
}

export function approversOfRule(state: State, rule: string): string[] | undefined {
  return state.find("rules", rule)?.rule.cards?.approvers;
}

/** Returns who may answer a card besides the owners, as the rules write them. Undefined means every member. */
export function approversOf(state: State, card: Card): string[] | undefined {
  const [first, ...others] = approverListsOf(state, card);
  const isIn = (list: string[], entry: string) => list.some((each) => each.toLowerCase() === entry.toLowerCase());
  return first?.filter((entry) => others.every((list) => isIn(list, entry)));
}

/** Returns the options that only an owner may choose, because they change a rule or pause one. */
export function ownerOptionsOf(topic: Topic): string[] {
  if (topic.about === "daily" && topic.spender) return [continueWithoutOption(topic.spender)];
  return hostsOf(topic) ? [HOST_OPTIONS.always] : [];
}

/** The lists of the card's own rule and, for a chain's or a subject's limit, of each rule whose work the card holds. */
function approverListsOf(state: State, card: Card): string[][] {
  const isShared = card.topic.kind === "limit" && ("chain" in card.topic || "subject" in card.topic);
  const held = isShared ? state.waitsOn(card.id).map((wait) => ruleOfWait(state, wait)) : [];
  return [...new Set([governingRule(card), ...held])]
    .map((rule) => (rule === undefined ? undefined : approversOfRule(state, rule)))
    .filter((approvers) => approvers !== undefined);
}
