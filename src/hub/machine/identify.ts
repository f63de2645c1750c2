import { isDeclaredName, nameOfAccount, type Account, type Person } from "../../core/people/person.js";
import { settingsOf } from "../../core/rules/queries.js";
import type { Channel } from "../../core/rules/settings.js";
import { Roster } from "../../system/roster.js";
import type { Deps } from "../engine/capabilities.js";

type IdentityDeps = Deps<"home" | "store">;

/** Returns the person behind an id in a chat or a login on a forge. */
export function identify({ home, store }: IdentityDeps, account: Account): Person {
  const roster = new Roster(home);
  const name = nameOfAccount(settingsOf(store.state).people ?? {}, account);
  if (name !== undefined) return { name, role: roster.roleOf(name), account };
  // A login that is spelt like a name may be that person's or a stranger's, so it gets only the name's restrictions.
  const role = roster.roleOf(account.id.toLowerCase());
  return { role: role === "owner" ? "member" : role, account };
}

/** Returns the one reader of a channel that does not say who pressed. The owner wrote that name, so it can be trusted. */
export function identifyReader(deps: IdentityDeps, { name: service, approvers: [id = ""] }: Channel): Person {
  const [account, name] = [{ service, id }, id.toLowerCase()];
  const roster = new Roster(deps.home);
  const isName = isDeclaredName(settingsOf(deps.store.state).people ?? {}, name) || roster.find(name) !== undefined;
  return isName ? { name, role: roster.roleOf(name), account } : identify(deps, account);
}
