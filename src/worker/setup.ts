import { availableParallelism } from "node:os";
import { WORKER_NAME } from "../cluster/protocol.js";
import { clusterSchema } from "../config/cluster.js";
import { compileFiles } from "../config/compile.js";
import { listRulesFiles } from "../config/files.js";
import { sandboxModeOf, type ClusterSettings } from "../core/rules/settings.js";
import { rulesError } from "../hub/open.js";
import { realDirectory } from "../system/files.js";
import { expandPath, type Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { quoted } from "../text/phrases.js";

export interface WorkerFlags {
  name: string;
  allow: string[];
  pool?: string[];
  capacity?: number;
  temporal?: string;
}

/** Checks a worker's flags, and combines them with the settings in the rules of the worker's own home. */
export function workerSetup(home: Home, flags: WorkerFlags) {
  const { name, allow, pool: pools = [], capacity = availableParallelism(), temporal } = flags;
  if (process.env.AUTOLOOP_CONTEXT)
    throw new AutoloopError("refused", "An agent may not do this from inside its round.");
  const badName = [name, ...pools].find((each) => !WORKER_NAME.test(each));
  if (badName !== undefined)
    refuse(`A worker's or pool's name has up to 64 letters, digits, ., - and _. ${quoted(badName)} does not do.`);
  const directories = allow.map(
    (path) => realDirectory(expandPath(path, process.cwd())) ?? refuse(`--allow names ${path}, which is no directory.`),
  );

  const { ruleSet, problems } = compileFiles(listRulesFiles(home), undefined, home);
  if (problems) throw rulesError(problems);
  const cluster =
    withAddress(temporal, ruleSet.settings.cluster) ??
    refuse(`Say where Temporal is: with --temporal HOST:PORT, or as "cluster" in ${home.path("rules.json")}.`);
  return { home, name, pools, capacity, directories, cluster, sandbox: sandboxModeOf(ruleSet.settings) };
}

/** Replaces the cluster's address with that of `--temporal`. The namespace and credentials in the rules still apply. */
function withAddress(temporal: string | undefined, written: ClusterSettings | undefined): ClusterSettings | undefined {
  if (temporal === undefined) return written;
  const flagged = clusterSchema.safeParse({ temporal }).data ?? refuse("--temporal must be HOST:PORT.");
  return { ...(written ?? flagged), temporal: flagged.temporal };
}

function refuse(message: string): never {
  throw new AutoloopError("usage", message);
}
