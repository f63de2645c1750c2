import { withoutLogins } from "../git/agent-settings.js";
import { withNetwork } from "../git/repository.js";
import type { SourceRepository } from "../git/source-repository.js";
import { messageOf } from "../text/errors.js";
import type { Mask } from "../text/mask.js";

/** These options keep a fetch from the user's tags, FETCH_HEAD and submodules, and from starting a clean-up. */
export const ONLY_REMOTE_BRANCHES = [
  "--refmap=",
  "--no-tags",
  "--no-prune-tags",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--no-auto-gc",
];

export interface FetchResult {
  name: string;
  /** If false, the remote's branches may be out of date, and `error` says why. */
  fetched: boolean;
  error?: string;
}

/**
 * Fetches each of a repository's remotes, outside the sandbox and with the user's credentials. Only refs under
 * `refs/remotes/` move. A remote that fails is reported, and the others are still fetched.
 */
export async function fetchRemotes(source: SourceRepository | undefined, mask: Mask): Promise<FetchResult[]> {
  if (!source) return [];
  const git = withNetwork(source.git);
  const results: FetchResult[] = [];
  for (const name of await git.lines("remote")) {
    try {
      await git.run("fetch", "--quiet", ...ONLY_REMOTE_BRANCHES, "--", name, ...trackingRefspecs(source, name));
      results.push({ name, fetched: true });
    } catch (error) {
      results.push({ name, fetched: false, error: mask(withoutLogins(messageOf(error))) });
    }
  }
  return results;
}

/** The user's refspecs for a remote, without those that write outside `refs/remotes/`, as a mirror's does. */
function trackingRefspecs({ settings }: SourceRepository, remote: string): string[] {
  const all = settings.flatMap(({ key, value }) => (key === `remote.${remote}.fetch` && value) || []);
  const tracking = all.filter((refspec) => refspec.includes(":refs/remotes/"));
  const exclusions = all.filter((refspec) => refspec.startsWith("^"));
  return [...(tracking.length > 0 ? tracking : [`+refs/heads/*:refs/remotes/${remote}/*`]), ...exclusions];
}
