import { createHash, randomBytes } from "node:crypto";
import { readdirSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { OWNER, type Person } from "../core/people/person.js";
import { parseStored, readIfPresent, syncFile, writeAtomically } from "../system/files.js";
import { makeFolder, type Home } from "../system/home.js";
import { Roster } from "../system/roster.js";
import { codeOf } from "../text/errors.js";
import { DAY_MS } from "../text/duration.js";
import { isUnexpired } from "../text/time.js";

/** How long each kind of token is valid. A browser trades a `ticket` for a `login`. `api` and `metrics` are bearer tokens. */
export const LIFETIME_MS = { ticket: 600_000, login: 30 * DAY_MS, api: 365 * DAY_MS, metrics: 365 * DAY_MS };

/** An expired login or token is kept this long, so that it works again if the clock was only ahead. */
const KEEP_EXPIRED_MS = 730 * DAY_MS;

type TokenKind = keyof typeof LIFETIME_MS;

interface StoredToken {
  kind: TokenKind;
  expiresAt: number;
  keyHash?: string;
  /** Whose token it is. Absent for the owner's. */
  name?: string;
  /** When its person's access had last been revoked, at the time when the token was issued. */
  revokedAt?: number;
}

export interface ValidToken {
  kind: TokenKind;
  /** The token's person, with the role that they have now. */
  person: Person & { name: string };
}

/**
 * A browser sends its cookies to every port of a host, so another local server could see the cookie. The cookie is
 * therefore valid only together with `key`, which the inbox's page stores and sends in a header.
 */
interface BrowserLogin {
  cookie: string;
  key: string;
}

/** The tokens that let people in over HTTP. Each token is a file named by its secret's hash. No secret is stored. */
export class AccessTokens {
  private readonly folder: string;
  private readonly roster: Roster;

  constructor(
    home: Home,
    private readonly now: () => number,
  ) {
    this.folder = home.path("passes");
    this.roster = new Roster(home);
  }

  /** Issues a token for the owner, or for a person to whom the roster gives a role. */
  issue(kind: TokenKind, name: string = OWNER.name): { secret: string; expiresAt: number } {
    return this.write({ kind, ...(name !== OWNER.name && { name, revokedAt: this.roster.find(name)?.revokedAt }) });
  }

  /** The token with this secret, or `undefined` if it is unknown, revoked or expired. */
  find(secret: string): ValidToken | undefined {
    return this.readValid(hash(secret));
  }

  list(): ValidToken[] {
    return this.files().flatMap((file) => this.readValid(file) ?? []);
  }

  isLogin({ cookie, key }: BrowserLogin): boolean {
    return this.readValid(hash(cookie))?.keyHash === hash(key);
  }

  redeem(ticket: string): BrowserLogin | undefined {
    const token = this.readValid(hash(ticket));
    if (token?.kind !== "ticket" || !this.revoke(ticket)) return undefined;
    const key = newSecret();
    // The login takes the ticket's `revokedAt`, so that it is void if the person is revoked at this very moment.
    const { name, revokedAt } = token;
    return { cookie: this.write({ kind: "login", keyHash: hash(key), name, revokedAt }).secret, key };
  }

  /** Returns whether this call deleted the token. Of several calls at once only one does, so a ticket is used only once. */
  revoke(secret: string): boolean {
    try {
      unlinkSync(join(this.folder, hash(secret)));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
    syncFile(this.folder);
    return true;
  }

  /** Deletes every token, or every one of a person, and returns how many of them were still valid. */
  revokeAll(name?: string): number {
    const isTheirs = (file: string) => (this.read(file)?.name ?? OWNER.name) === name;
    const files = this.files().filter((file) => name === undefined || isTheirs(file));
    const valid = files.filter((file) => this.readValid(file)).length;
    // The roster comes first, so that a crash in between leaves the person no way in.
    if (name !== undefined && name !== OWNER.name) this.roster.revoke(name, this.now());
    for (const file of files) rmSync(join(this.folder, file), { force: true });
    syncFile(this.folder);
    return valid;
  }

  private write(fields: Omit<StoredToken, "expiresAt">): { secret: string; expiresAt: number } {
    for (const file of this.files()) if (this.mayDelete(file)) rmSync(join(this.folder, file), { force: true });
    const [secret, expiresAt] = [newSecret(), this.now() + LIFETIME_MS[fields.kind]];
    writeAtomically(join(this.folder, hash(secret)), JSON.stringify({ ...fields, expiresAt }));
    return { secret, expiresAt };
  }

  private files(): string[] {
    return readdirSync(makeFolder(this.folder)).filter((file) => /^[\da-f]{64}$/.test(file));
  }

  private readValid(file: string): (StoredToken & ValidToken) | undefined {
    const token = this.read(file);
    if (!token || !isUnexpired(token.expiresAt, LIFETIME_MS[token.kind], this.now())) return undefined;
    const { name = OWNER.name } = token;
    const { role = "none", revokedAt } = this.roster.find(name) ?? {};
    return role === "none" || revokedAt !== token.revokedAt ? undefined : { ...token, person: { name, role } };
  }

  private mayDelete(file: string): boolean {
    const token = this.read(file);
    if (!token) return true;
    return token.kind === "ticket" ? !this.readValid(file) : !(token.expiresAt + KEEP_EXPIRED_MS > this.now());
  }

  private read(file: string): StoredToken | undefined {
    return parseStored(readIfPresent(join(this.folder, file))) as StoredToken | undefined;
  }
}

function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

function hash(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
