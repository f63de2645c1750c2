import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Ground } from "../gate/setting.js";
import { isWithin, realPath } from "../system/files.js";
import { uncommittedChanges, type Change } from "./changes.js";
import { firstLoss, type Provenance } from "./losses.js";
import type { Site } from "./site.js";

/** Without a sandbox, the gate at least refuses calls that name these. */
const CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .pgpass .git-credentials .config/gh
  .config/gcloud .claude .codex`.split(/\s+/);

/** From when to when a round ran. The present one has no end. */
export type Span = [from: number, to?: number];

/** Notes which uncommitted files are somebody else's work, before the agent can touch them. */
export function noteUsersChanges(site: Site, spans: Span[], changes: Change[] = uncommittedChanges(site) ?? []): void {
  const known = new Set(site.memory.value.usersChanges);
  const isUsers = ({ path, changedAt }: Change) =>
    known.has(path) || (changedAt !== undefined && !isDuring(spans, changedAt));
  site.memory.update({ usersChanges: changes.filter(isUsers).map(({ path }) => path) });
}

export function groundOf(site: Site, spans: Span[], assumesData = false): Ground {
  const { top, scratch } = site;
  const { clone, paths } = site.workspace;
  const view = site.view();
  const workspace = clone && top ? top : site.cwd;
  const secret = [
    ...CREDENTIALS.map((name) => realPath(join(homedir(), name))),
    "/etc/shadow",
    "/etc/sudoers",
    "/etc/sudoers.d",
  ];
  const isNamed = (path: string) => [...paths.read, ...paths.write].some((named) => isWithin(path, realPath(named)));

  const provenance = (): Provenance => {
    let tracked: Set<string> | undefined;
    const listTracked = () =>
      (top &&
        site
          .git()
          .ask("ls-files", "-z")
          ?.split("\0")
          .map((name) => join(top, name))) ||
      [];
    return {
      workspace,
      isClone: clone !== undefined,
      wasWorking: (at) => isDuring(spans, at),
      isScratch: (path) =>
        isWithin(path, scratch) || (view.modeOf(path) === "scratch" && !existsSync(path) && !view.modes.has(path)),
      usersChanges: new Set(site.memory.value.usersChanges),
      tracked: () => (tracked ??= new Set(listTracked())),
      assumesData,
    };
  };

  return {
    workspace,
    repository: top,
    userHome: homedir(),
    scratch,
    exists: existsSync,
    mayWrite: (path) => ["write", "scratch"].includes(view.modeOf(realPath(path))),
    isPrivate(given) {
      const path = realPath(given);
      // A round's own files are the one part of autoloop's home that it is meant to read.
      if (isWithin(path, site.home)) return view.modeOf(path) === "hide" && !/\/rounds\/[^/]+\/io\//.test(path);
      return secret.some((folder) => isWithin(path, folder)) && !isNamed(path);
    },
    firstLoss: (removal) => firstLoss(removal, provenance()),
  };
}

function isDuring(spans: Span[], at: number): boolean {
  return spans.some(([from, to = Infinity]) => at >= from && at <= to);
}
