import { OWNER, type Person } from "../core/people/person.js";
import type { AccessRefusal } from "../core/people/types.js";
import { oneOf, quoted } from "../text/phrases.js";

const DEEDS = { edit: "edit a command", always: 'choose "always"', agent: "choose another agent" };

/** Says who may answer under a list of approvers, as in "alice, bob or an owner". */
export function describeApprovers(approvers: string[] = []): string {
  return oneOf([...approvers.filter((entry) => entry.toLowerCase() !== OWNER.name), "an owner"]);
}

/** Tells a person in the inbox why a card's buttons or a task's box are not for them. */
export function describeReadOnly({ role }: Person, deed: string, approvers?: string[]): string {
  return role === "member" ? `Only ${describeApprovers(approvers)} may ${deed}.` : `A viewer may not ${deed}.`;
}

export function describeAccessRefusal(refusal: AccessRefusal): string {
  const { name, role, account } = refusal.person;
  if (role === "none")
    return `Your access has been revoked. The owner gives it back with \`${grantCommand(refusal.person)}\`.`;
  if (refusal.lacks === "card") return `Only ${describeApprovers(refusal.approvers)} may answer ${refusal.card}.`;
  if (refusal.lacks === "rule")
    return `Only ${describeApprovers(refusal.approvers)} may act on the tasks of ${quoted(refusal.rule)}.`;

  const { deed } = refusal;
  const act = typeof deed === "object" ? `choose ${quoted(deed.option)}` : deed ? DEEDS[deed] : "do this";
  const allowed = refusal.role === "owner" ? "an owner" : "a member or an owner";
  if (name) return `Only ${allowed} may ${act}, and ${name} is a ${role}. Ask an owner.`;
  if (!account || refusal.role !== "owner") return `Only ${allowed} may ${act}. Sign in to the inbox.`;
  const people = JSON.stringify({ [OWNER.name]: [`${account.service}:${account.id}`] });
  return `Only ${allowed} may ${act}. If you are the owner, add "people": ${people} to the rules.`;
}

function grantCommand({ name, account }: Person): string {
  return `autoloop open --as ${name ?? account?.id}`;
}
