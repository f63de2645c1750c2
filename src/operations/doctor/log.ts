import { accessSync, constants, statfsSync, statSync } from "node:fs";
import type { Rule } from "../../core/rules/rule.js";
import type { RuleSet } from "../../core/rules/settings.js";
import { loadedSources } from "../../core/rules/queries.js";
import { findLostFacts } from "../../hub/engine/lost-facts.js";
import { bindingFault } from "../../store/binding.js";
import { storageError } from "../../store/errors.js";
import { findDivergentTables } from "../../store/rebuild.js";
import { Store } from "../../store/store.js";
import { realDirectory } from "../../system/files.js";
import type { Home } from "../../system/home.js";
import { codeOf, messageOf } from "../../text/errors.js";
import { formatBytes, plural } from "../../text/phrases.js";
import { shellJoin } from "../../text/shell.js";
import { channelView } from "../../views/channels.js";
import { describeLoss } from "../../wording/restore.js";
import { checkClock } from "./clock.js";
import type { LastErrors } from "./connectors.js";
import { findingsIn, type Finding, type Fix } from "./finding.js";

const NO_SPACE_BYTES = 50e6;
const LITTLE_SPACE_BYTES = 1e9;
const RESTORE: Fix = ["restore", "BACKUP"];

const { ok, warning, problem } = findingsIn("log");

export interface LogReport {
  findings: Finding[];
  lastGood?: RuleSet;
  /** The rule of one-off tasks, if the home has had such a task. */
  oneOffRule?: Rule;
  sourceErrors: LastErrors;
  channelErrors: LastErrors;
}

/** Checks the log, and reads from it what the other checks need. If the home has no log, none is created. */
export function examineLog(home: Home, deep: boolean): LogReport {
  const report: LogReport = { findings: [], sourceErrors: new Map(), channelErrors: new Map() };
  let store: Store | undefined;
  try {
    report.findings.push(...checkDiskSpace(home));
    home.assertLogIsKept();
    const bytes = statSync(home.log, { throwIfNoEntry: false })?.size;
    if (!bytes) {
      // SQLite's binding is loaded on first use, and that is where a bad install shows.
      new Store(":memory:").close();
      report.findings.push(ok("There is none yet. The first command that needs it makes it."));
      return report;
    }
    for (const path of [home.root, home.log]) accessSync(path, constants.R_OK | constants.W_OK);
    store = new Store(home.log);
    const integrity = checkIntegrity(store, bytes, deep);
    report.findings.push(integrity);
    if (integrity.level === "problem") return report;
    const loss = findLostFacts(home, store);
    if (loss) report.findings.push(problem(`${describeLoss(loss)} The next command pauses all rules.`, ["cards"]));
    report.findings.push(...checkClock(store.state, Date.now()));
    if (deep) report.findings.push(checkRebuild(store));
    return { ...report, ...readState(store) };
  } catch (error) {
    report.findings.push(explain(home, error));
    return report;
  } finally {
    store?.close();
  }
}

function checkIntegrity(store: Store, bytes: number, deep: boolean): Finding {
  const kind = deep ? "integrity" : "quick";
  const result = String(store.connection.database.pragma(`${kind}_check(1)`, { simple: true }));
  if (result !== "ok") return problem(`${store.file} is damaged: ${result.replaceAll("\n", " ")}.`, RESTORE);
  return ok(`${plural(store.log.lastSeq(), "fact")} in ${formatBytes(bytes)}. It passes SQLite's ${kind} check.`);
}

function checkRebuild(store: Store): Finding {
  // A rebuild does not read the facts' bodies, so they are checked separately.
  store.log.checkBodies();
  const divergent = findDivergentTables(store);
  if (divergent.length === 0) return ok("A rebuild from the facts gives the same tables.");
  return problem(`A rebuild from the facts differs from the live tables in: ${divergent.join(", ")}.`, ["rebuild"]);
}

function readState(store: Store): Omit<LogReport, "findings"> {
  const { state } = store;
  const loaded = state.find("origins", "files")?.loaded;
  const isFromFiles = ({ origin }: { origin: string }) => origin === "files";
  const channels = state.channels().flatMap((row) => (isFromFiles(row) ? row.channel : []));
  const rules = state.activeRules().flatMap((row) => (isFromFiles(row) ? row.rule : []));
  const errors = (pairs: [string, string | undefined][]) =>
    new Map(pairs.flatMap(([name, error]) => (error ? [[name, error] as const] : [])));
  return {
    lastGood: loaded && { settings: loaded.settings, sources: loaded.sources, agents: [], channels, rules },
    oneOffRule: state.activeRules().find(({ origin }) => origin === "do")?.rule,
    sourceErrors: errors(loadedSources(state).map(({ name }) => [name, state.find("sources", name)?.trouble])),
    channelErrors: errors(state.channels().map((row) => [row.id, channelView(store, row).error])),
  };
}

function checkDiskSpace({ root }: Home): Finding[] {
  if (!realDirectory(root)) return [];
  const { bavail, bsize } = statfsSync(root);
  const free = bavail * bsize;
  if (free >= LITTLE_SPACE_BYTES) return [ok(`Its disk has ${formatBytes(free)} free.`)];
  const finding = free < NO_SPACE_BYTES ? problem : warning;
  return [finding(`Its disk has only ${formatBytes(free)} free.`, diskUsageCommand(root))];
}

function explain(home: Home, error: unknown): Finding {
  const text = messageOf(storageError(error, home.log));
  const fault = bindingFault(error instanceof Error && error.cause);
  if (fault) return problem(fault.text, fault.fix);
  if (codeOf(error) === "ENOTDIR")
    return problem(`${home.root} is not a directory.`, shellJoin(["ls", "-ld", home.root]));
  if (["EACCES", "EROFS"].includes(codeOf(error) ?? "") || text.includes("permissions")) {
    const text = `${home.log} cannot be written. Check its owner and permissions.`;
    return problem(text, shellJoin(["chmod", "-R", "u+rwX", home.root]));
  }
  if (text.includes("is full")) return problem(text, diskUsageCommand(home.root));
  if (text.includes("newer autoloop")) return problem(text, "npm install --global NEWER_PACKAGE.tgz");
  if (text.includes("another program's")) return problem(text, shellJoin(["mv", "-n", home.log, `${home.log}.other`]));
  return problem(text.includes(home.log) ? text : `${home.log} is damaged: ${text}.`, RESTORE);
}

function diskUsageCommand(root: string): Fix {
  return shellJoin(["du", "-h", "-d", "1", root]);
}
