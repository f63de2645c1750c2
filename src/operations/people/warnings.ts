// Finds the approvers and the accounts in the rules that let nobody answer.
import { kindOfChannel } from "../../channels/kinds.js";
import { isDeclaredName, OWNER } from "../../core/people/person.js";
import { isSchedule, type Rule } from "../../core/rules/rule.js";
import type { Channel, RuleSet } from "../../core/rules/settings.js";
import type { Roster } from "../../system/roster.js";
import { isPersonName, looksLikeChatId } from "../../text/person-name.js";
import { quoted } from "../../text/phrases.js";

/** The channels, and the source of the thread, in which a list of approvers counts. */
interface Reach {
  channels: Channel[];
  thread?: string;
  /** Whether the list also counts in the inbox and the API. A channel's own list does not. */
  hasInbox: boolean;
}

export function approverWarnings(ruleSet: RuleSet, roster: Roster): string[] {
  const { rules, channels = [] } = ruleSet;
  const warn = (subject: string, entries: string[], reach: Reach) =>
    entries.flatMap((entry) => {
      const fault = faultOf(entry, reach, ruleSet, roster);
      return fault ? `${subject} has the approver ${quoted(entry)}, ${fault}.` : [];
    });
  return [
    ...channels.flatMap((channel) =>
      warn(`Channel ${quoted(channel.name)}`, channel.approvers, { channels: [channel], hasInbox: false }),
    ),
    ...rules.flatMap((rule) => warn(`Rule ${quoted(rule.name)}`, rule.cards?.approvers ?? [], reachOf(rule, channels))),
  ];
}

/** Warns of each account in `people` whose channel or source does not exist. No role would apply to that account. */
export function accountWarnings({ settings, sources, channels = [] }: RuleSet): string[] {
  const services = [...channels, ...sources].map(({ name }) => name);
  return Object.entries(settings.people ?? {}).flatMap(([name, accounts]) =>
    accounts
      .filter((account) => !services.some((service) => account.startsWith(`${service}:`)))
      .map((account) => `"people" gives ${name} the id ${quoted(account)}, which begins with no channel or source.`),
  );
}

function reachOf({ cards, thread, when }: Rule, channels: Channel[]): Reach {
  return {
    channels: channels.filter(({ name }) => cards?.channels?.includes(name) ?? true),
    thread: thread && !isSchedule(when) ? when.source : undefined,
    hasInbox: true,
  };
}

function faultOf(entry: string, reach: Reach, { settings }: RuleSet, roster: Roster): string | undefined {
  const [name, people] = [entry.toLowerCase(), settings.people ?? {}];
  const role = roster.find(name)?.role;
  if (role === "none") return `whose access is revoked. Remove the name, or run \`autoloop open --as ${name}\``;
  if (role === "viewer") return `who is a viewer. Run \`autoloop open --as ${name} --role member\``;
  if (name === OWNER.name || (role && reach.hasInbox)) return undefined;

  const isTied = isDeclaredName(people, name) && people[name]?.some((account) => isReachable(account, reach));
  if (isTied || isReachable(entry, reach, isDeclaredName(people, name))) return undefined;
  const fixes = [reach.hasInbox && `run \`autoloop open --as ${name}\``, `list that person's ids under "people"`];
  const asLogin = reach.thread === undefined ? "" : `. If it is a login, write ${quoted(`${reach.thread}:${entry}`)}`;
  if (isPersonName(name) && !looksLikeChatId(entry))
    return `which matches nobody. To make it a name, ${fixes.filter(Boolean).join(", or ")}${asLogin}`;
  return "which matches nobody: no chat or thread that gets its cards has such an id";
}

/** Whether somebody could act under the entry, which is an id or `service:id`. A name can only be a topic's reader. */
function isReachable(entry: string, { channels, thread }: Reach, isName = false): boolean {
  const idIn = (service: string) => (entry.startsWith(`${service}:`) ? entry.slice(service.length + 1) : entry);
  if (thread !== undefined && !isName && entry.startsWith(`${thread}:`)) return true;
  return channels.some(({ name, use, approvers }) =>
    kindOfChannel(use)?.answeredBy === "presser"
      ? looksLikeChatId(idIn(name))
      : idIn(name).toLowerCase() === approvers[0]?.toLowerCase(),
  );
}
