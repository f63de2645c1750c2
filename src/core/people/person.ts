/** The roles, each of which may do all that the earlier ones may. */
export const ROLES = ["viewer", "member", "owner"] as const;

export type Role = (typeof ROLES)[number];

/** A person's id in a chat, or login on a forge. */
export interface Account {
  /** The name of the channel or the source. */
  service: string;
  id: string;
  /** Whether the id is a login, which its holder chose. It may be spelt like another person's name or chat id. */
  isLogin?: boolean;
}

/** Who acts through the inbox, the API, a chat, a link or a thread. */
export interface Person {
  /** In lower case. Absent for the holder of a link, and for an account that no name stands for. */
  name?: string;
  /** `none` means that the person's access has been revoked. */
  role: Role | "none";
  /** The account from which the person acts, in a chat or a thread. */
  account?: Account;
}

/** The home's owner. This name always has the role `owner`. */
export const OWNER = { name: "owner", role: "owner" } as const satisfies Person;

/** The rules' setting `people`: each name's accounts, written `service:id`. */
export type People = Record<string, string[]>;

export function hasRole({ role }: Pick<Person, "role">, needed: Role): boolean {
  return role !== "none" && ROLES.slice(0, ROLES.indexOf(role) + 1).includes(needed);
}

/** Whether a person may answer under a list of approvers. With no list, every member may. An owner always may. */
export function isApprover(person: Person, approvers: string[] | undefined, people: People = {}): boolean {
  if (person.role !== "member") return person.role === "owner";
  return approvers?.some((entry) => standsFor(entry, person, people)) ?? true;
}

/** Returns the name that stands for an account. */
export function nameOfAccount(people: People, account: Account): string | undefined {
  return Object.entries(people).find(([, entries]) => entries.some((entry) => isAccount(entry, account)))?.[0];
}

/** Returns the name under which the log records what a person does from an account, such as `team:U42 as alice`. */
export function nameInLog({ name }: Person, { service, id }: Account): string {
  return `${service}:${id}${name === undefined || name === id.toLowerCase() ? "" : ` as ${name}`}`;
}

/** Whether the word is a name in the rules. Such a word is never taken for somebody's id or login. */
export function isDeclaredName(people: People, word: string): boolean {
  const name = word.toLowerCase();
  return name === OWNER.name || Object.hasOwn(people, name);
}

/** An entry in a list of approvers is a name, an id in any chat, or `service:id`. */
function standsFor(entry: string, { name, account }: Person, people: People): boolean {
  if (entry.toLowerCase() === name) return true;
  if (!account || isDeclaredName(people, entry)) return false;
  return isAccount(entry, account) || (!account.isLogin && isAccount(`${account.service}:${entry}`, account));
}

/** An id is compared without regard to case, as forges compare logins. */
function isAccount(entry: string, { service, id }: Account): boolean {
  return entry.startsWith(`${service}:`) && entry.slice(service.length + 1).toLowerCase() === id.toLowerCase();
}
