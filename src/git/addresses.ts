/** A remote's address on a server, in either of git's forms: a URL, or `git@host:path`. */
export interface RemoteAddress {
  host: string;
  /** The server's web address. For an SSH remote it is a guess: HTTPS on the usual port. */
  origin: string;
  /** The path without its outer slashes and without `.git`. */
  path: string;
}

/** Parses a remote's address. A local path gives `undefined`. */
export function parseRemoteAddress(address: string): RemoteAddress | undefined {
  const url = address.includes("://") ? address : address.replace(/^([^/:]+):/, "ssh://$1/");
  if (!URL.canParse(url)) return undefined;
  const { hostname, origin, protocol, pathname } = new URL(url);
  const host = hostname.toLowerCase();
  const path = pathname.replaceAll(/^\/+|(\.git)?\/*$/g, "");
  return host ? { host, origin: protocol.startsWith("http") ? origin : `https://${host}`, path } : undefined;
}

/** The repository's name on a forge, such as `acme/app`. Only on GitLab can it have more parts, as groups nest there. */
export function repositoryNameIn(
  address: string,
  { forge, apiUrl }: { forge?: string; apiUrl?: string },
): string | undefined {
  const remote = forge === "gitlab" ? parseRemoteAddress(address) : undefined;
  if (!remote) return /[/:]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(address)?.[1];
  // A server may be installed below a path, such as `/gitlab`. Its SSH addresses do not have that path.
  const root = apiUrl && /^https?:/.test(address) ? new URL(apiUrl).pathname.replace(/api\/v4\/?$/, "").slice(1) : "";
  const name = remote.path.startsWith(root) ? remote.path.slice(root.length) : remote.path;
  return /^[\w.-]+(\/[\w.-]+)+$/.test(name) ? name : undefined;
}
