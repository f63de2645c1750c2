import { OWNER, type Role } from "../../core/people/person.js";
import { settingsOf } from "../../core/rules/queries.js";
import { findAddress } from "../../hub/machine/presence.js";
import { LIFETIME_MS, AccessTokens } from "../../http/access-tokens.js";
import { listAccess } from "../../operations/people/access-list.js";
import { openInBrowser } from "../../system/desktop.js";
import { Roster } from "../../system/roster.js";
import { formatDuration } from "../../text/duration.js";
import { AutoloopError } from "../../text/errors.js";
import { iso } from "../../views/items.js";
import type { Cli } from "../cli.js";
import { bold, dim } from "../terminal.js";
import { chooseGuest, revokeAccess, showAccess, type Guest } from "./people.js";

interface OpenFlags {
  print?: boolean;
  /** `true` when the option is given without a scope. */
  token?: true | "api" | "metrics";
  as?: string;
  role?: Role;
  list?: boolean;
  /** `true` when the option is given without a name. */
  revoke?: true | string;
}

export async function open(cli: Cli, { print, token, as, role, list, revoke }: OpenFlags): Promise<void> {
  const { home, now, store } = (await cli.openToChange("record")).engine;
  const [tokens, roster] = [new AccessTokens(home, now), new Roster(home)];
  const access = listAccess(store.state, roster, tokens.list());
  if (list) return showAccess(cli, access);
  if (revoke !== undefined) return revokeAccess(cli, tokens, access, revoke);

  const guest = chooseGuest(access, as, role);
  const address = token ? undefined : await findAddress(cli.home);
  // A role is set even if no link can be made, because lowering a role must not wait for `serve`.
  if (!token && !address && role === undefined) throw new AutoloopError("refused", describeNotServing(cli));
  if (guest.name !== OWNER.name) roster.grant(guest.name, guest.role);

  if (token) printToken(cli, tokens, guest, token === true ? "api" : token);
  else if (address) printLinks(cli, tokens, guest, { address, publicUrl: settingsOf(store.state).publicUrl, print });
  else if (cli.json) cli.out.json(guest);
  else cli.out.line(`${describeRole(guest)} No link was made. ${describeNotServing(cli)}`);
}

function printLinks(
  { out, json }: Cli,
  tokens: AccessTokens,
  guest: Guest,
  { address, publicUrl, print }: { address: string; publicUrl?: string; print?: boolean },
): void {
  const linkAt = (base: string) => {
    const { secret, expiresAt } = tokens.issue("ticket", guest.name);
    // Browsers never send what follows the #, so no proxy logs the ticket and no link preview can use it up.
    return { url: `${base}/login#${secret}`, expiresAt: iso(expiresAt) };
  };
  const here = linkAt(address);
  const away = publicUrl === undefined ? undefined : linkAt(publicUrl);
  if (json) return out.json({ ...here, publicUrl: away?.url, ...guest });

  if (guest.name === OWNER.name) {
    const isOpened = !print && out.isLive && openInBrowser(here.url);
    out.line(isOpened ? "Opening " : "Open ", bold(here.url));
    if (away) out.line("On your phone: ", bold(away.url));
  } else {
    // No browser is started, since that would use up the link and sign this machine's owner in as somebody else.
    out.line(describeRole(guest));
    out.line(`Give ${guest.name} `, bold((away ?? here).url));
    if (away) out.line("On this machine: ", bold(here.url));
  }
  out.line(dim(`${away ? "Each link" : "It"} signs one browser in, within ${formatDuration(LIFETIME_MS.ticket)}.`));
}

function printToken({ out, json }: Cli, tokens: AccessTokens, guest: Guest, scope: "api" | "metrics"): void {
  const { secret, expiresAt } = tokens.issue(scope, guest.name);
  if (json) out.json({ token: secret, scope, expiresAt: iso(expiresAt), ...guest });
  else out.line(secret);
}

function describeRole({ name, role }: Guest): string {
  return `${name} is ${role === "owner" ? "an" : "a"} ${role}.`;
}

function describeNotServing(cli: Cli): string {
  return `Nothing is serving this home's inbox. Run \`${cli.command("serve")}\`, leave it running, and try again.`;
}
