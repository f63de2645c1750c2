// The options of `autoloop open` that name, list and revoke people.
import { OWNER, type Role } from "../../core/people/person.js";
import type { AccessTokens } from "../../http/access-tokens.js";
import type { AccessList, PersonAccess } from "../../operations/people/access-list.js";
import { AutoloopError } from "../../text/errors.js";
import { isPersonName, looksLikeChatId, PERSON_NAME_HINT } from "../../text/person-name.js";
import { plural, quoted, suggest } from "../../text/phrases.js";
import type { Cli } from "../cli.js";
import { bold, dim } from "../terminal.js";

/** The person to whom `open` gives a link or a token. */
export interface Guest {
  name: string;
  role: Role;
}

/** Reads `--as` and `--role`. Without `--role`, a person keeps their role, and a new or revoked one is a member. */
export function chooseGuest({ people, unnamed }: AccessList, typed: string = OWNER.name, role?: Role): Guest {
  const name = typed.toLowerCase();
  if (!isPersonName(name))
    throw new AutoloopError("usage", `${quoted(typed)} is not a name. A name is ${PERSON_NAME_HINT}.`);
  if (name === OWNER.name && (role ?? OWNER.role) !== OWNER.role)
    throw new AutoloopError("usage", `The owner's role cannot change. Name the ${role} with --as NAME.`);

  const ids = [...unnamed, ...people.flatMap((person) => person.ids)].map((entry) => entry.replace(/^.*:/, ""));
  if (ids.some((id) => looksLikeChatId(id) && id.toLowerCase() === name)) {
    const fix = `Choose a name, and list that id for it under "people" in the rules.`;
    throw new AutoloopError("usage", `${quoted(typed)} is somebody's id in a chat. ${fix}`);
  }
  const current = people.find((person) => person.name === name)?.role ?? "none";
  return { name, role: role ?? (current === "none" ? "member" : current) };
}

export function showAccess({ out, json }: Cli, access: AccessList): void {
  if (json) return out.json(access);
  out.details(
    access.people.map((each) => [
      bold(each.name),
      each.role === "none" ? dim("revoked") : each.role,
      describeWaysIn(each),
    ]),
  );
  if (access.unnamed.length > 0)
    out.paragraph([], `Approvers with no name, who are members: ${access.unnamed.join(", ")}`, "dim");
}

/** Ends one person's access everywhere or, given `true`, every login, sign-in link and token. */
export function revokeAccess(
  { out, json }: Cli,
  tokens: AccessTokens,
  { people }: AccessList,
  typed: true | string,
): void {
  const name = typed === true ? undefined : typed.toLowerCase();
  const names = people.map((person) => person.name);
  if (name !== undefined && !names.includes(name))
    throw new AutoloopError(
      "refused",
      `Nothing was revoked, because nobody is named ${quoted(name)}. ${suggest(name, names)}`,
    );

  const revoked = tokens.revokeAll(name);
  if (json) return out.json({ revoked, name });
  out.line(`Revoked every login, sign-in link and token${name === undefined ? "" : ` of ${name}`} (${revoked}).`);
  const ids = people.find((person) => person.name === name && name !== OWNER.name)?.ids ?? [];
  if (ids.length > 0) out.line(`${name} can no longer act as ${ids.join(", ")}, while "people" lists that.`);
}

function describeWaysIn({ logins, tokens, links, ids }: PersonAccess): string {
  const counts = Object.entries({ login: logins, token: tokens, "unused link": links });
  return (
    [...counts.flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])), ...ids].join(", ") || "not signed in"
  );
}
