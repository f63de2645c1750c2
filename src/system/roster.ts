import { readdirSync } from "node:fs";
import { OWNER, ROLES, type Person, type Role } from "../core/people/person.js";
import { attempt } from "../text/errors.js";
import { isRecord } from "../text/json.js";
import { isPersonName } from "../text/person-name.js";
import { parseStored, readIfPresent, syncFile, writeAtomically } from "./files.js";
import { makeFolder, type Home } from "./home.js";

/** The roster's folder in the home. */
const ROSTER = "people";

export interface RosterEntry {
  role: Person["role"];
  /** When access was last revoked. Tokens and links carry this, so that giving access back revives none of the old ones. */
  revokedAt?: number;
}

/**
 * The role that `autoloop open` has given each name, as one file for each. Roles are kept outside the log, so that a
 * restore can take the log back and leave them as they are.
 */
export class Roster {
  constructor(private readonly home: Home) {}

  /** Returns undefined for a name that has never been given a role. A damaged file gives no access. */
  find(name: string): RosterEntry | undefined {
    if (name === OWNER.name) return { role: OWNER.role };
    const text = isPersonName(name) ? readIfPresent(this.fileOf(name)) : undefined;
    if (text === undefined) return undefined;
    const entry = parseStored(text);
    const { role, revokedAt } = isRecord(entry) ? entry : { role: "none", revokedAt: 0 };
    const known = ROLES.find((each) => each === role) ?? "none";
    return { role: known, revokedAt: typeof revokedAt === "number" ? revokedAt : undefined };
  }

  /** A name that only the rules know is a member's. */
  roleOf(name: string): Person["role"] {
    return this.find(name)?.role ?? "member";
  }

  /** The names that have been given a role, or have lost one. */
  names(): string[] {
    const files = attempt(() => readdirSync(this.home.path(ROSTER)), ["ENOENT"]) ?? [];
    return files.flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []).filter(isPersonName);
  }

  grant(name: string, role: Role): void {
    this.write(name, { role, revokedAt: this.find(name)?.revokedAt });
  }

  revoke(name: string, now: number): void {
    this.write(name, { role: "none", revokedAt: now });
  }

  copyTo(other: Roster): void {
    for (const name of this.names()) other.write(name, this.find(name) ?? { role: "none" });
  }

  private write(name: string, entry: RosterEntry): void {
    const folder = makeFolder(this.home.path(ROSTER));
    writeAtomically(this.fileOf(name), JSON.stringify(entry));
    syncFile(folder);
  }

  private fileOf(name: string): string {
    return this.home.path(ROSTER, `${name}.json`);
  }
}
