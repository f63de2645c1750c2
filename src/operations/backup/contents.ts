// Decides what a backup holds: everything that the user put in the home, and the files that unfinished work needs.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Store } from "../../store/store.js";
import type { Home } from "../../system/home.js";
import { namesIn } from "../../system/tree.js";
import { MetadataFile } from "../../workspace/metadata.js";
import { isKeptForNextTask, ownerOfFolder, isPastRetention } from "../../hub/retention/policy.js";

export const BACKUPS = "backups";
/** The files that `--no-secrets` leaves out. Restoring such a backup copies them from the home that it replaces. */
export const SECRET_FILES = ["secrets.env", "signing.key"];

/** Matches the files that hold secrets, and the copies of them that editors and interrupted writes leave. */
const SECRETS = /^[.#]?(secrets\.env|signing\.key|inline-values\.json)/;
/** Matches what `isRuntime` leaves out. `passes` holds logins and tokens, and a revoked one must not come back. */
const RUNTIME =
  /^((log|search)\.db[^/]*|acknowledged|wake|pruned|sandbox-passed|hubs|terminals|locks|addresses|serving\.json|polls|refusals|proofs|caches|snapshots|passes|backups)(\/|$)/;
/** Matches the agents' logins and settings in a session's folder. Each round gets fresh copies of them. */
const AGENT_LOGINS =
  /^sessions\/[^/]+\/(\.credentials\.json|\.claude\.json|config\.toml|(opencode\/)?auth\.json|\.gemini\/oauth_creds\.json)[^/]*$/;
/** Matches git's lock files. After a restore, no git process would be there to release them. */
const GIT_LOCK = /(^|\/)\.git\/.*\.lock$/;

/** Whether a path in the home is left out of backups because it belongs to running processes or can be made again. */
export function isRuntime(path: string): boolean {
  return RUNTIME.test(path);
}

/** Returns a test of whether a path in the home goes into the backup. It reads `snapshot`, so the files match that log. */
export function backupFilter(home: Home, snapshot: Store, withSecrets: boolean): (path: string) => boolean {
  const needed = neededFolders(home, snapshot);
  return (path) => {
    const [top = "", name, inner] = path.split("/", 3);
    if (isRuntime(path) || AGENT_LOGINS.test(path) || GIT_LOCK.test(path) || (!withSecrets && SECRETS.test(top)))
      return false;
    if (name === undefined || !["rounds", "tasks", "sessions"].includes(top)) return true;
    if (!needed.has(`${top}/${name}`)) return false;
    // Only a running round's checkpoint is kept, because after a restore the round counts as lost.
    if (top === "rounds") return inner === undefined || inner === "note.json";
    if (top === "tasks" && /^(reserve|snapshots|work-.*)$/.test(inner ?? "")) return false;
    // An unfinished clone is left out, or a partial copy of it could be backed up with a later "ready" mark.
    return path !== `tasks/${name}/clone` || isCloneReady(home, name);
  };
}

function neededFolders(home: Home, snapshot: Store): Set<string> {
  const { state } = snapshot;
  const needed = new Set(state.runningRounds().map((round) => relative(home.root, home.runFolder(round))));
  for (const name of namesIn(home.path("tasks"))) {
    const task = ownerOfFolder(snapshot, name);
    if (!task) continue;
    const goesOn = !isPastRetention(state, task.id, () => true) || isKeptForNextTask(state, task);
    // A finished task's clone that is still there may hold the only copy of its work.
    if (goesOn || existsSync(home.path("tasks", name, "clone"))) needed.add(`tasks/${name}`);
    for (const session of [task.session, task.session?.aside])
      if (goesOn && session) needed.add(`sessions/${session.id}`);
  }
  return needed;
}

function isCloneReady(home: Home, task: string): boolean {
  return new MetadataFile(home.path("tasks", task)).value.clone?.ready ?? false;
}
