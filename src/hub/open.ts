import { userInfo } from "node:os";
import { DESKTOP, type RulesProblem } from "../core/rules/settings.js";
import type { FunctionAgent } from "../runner/function-agent.js";
import { canNotify } from "../system/desktop.js";
import { Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { describeProblem } from "../wording/faults.js";
import type { Deps } from "./engine/capabilities.js";
import type { WorkScopeKind } from "./engine/work-scope.js";
import { Engine, type EngineOptions } from "./engine/engine.js";
import { recoverFromLostFacts } from "./engine/lost-facts.js";
import { importLoadRulesCommand } from "./engine/reload-rules.js";
import { importLibraryCalls } from "./hub-context.js";
import type { Hub } from "./hub.js";
import { InternalHub } from "./internal-hub.js";
import { isInsideRound } from "./machine/inside-round.js";

export interface OpenOptions {
  /** The home's folder: by default `$AUTOLOOP_HOME`, else `~/.autoloop`. With ":memory:", nothing outlasts the hub. */
  home?: string;
  /** Rules as in rules.json. They replace the rules that a program last gave this home, and add to its rules files. */
  rules?: unknown;
  /** Functions that act as agents, by name. */
  agents?: Record<string, FunctionAgent>;
  /** Replaces `Date.now`, for tests. */
  clock?: () => number;
}

/** Opens a home and works on it until closed: timers, schedules and every queued task that it can run. */
export async function open(options: OpenOptions = {}): Promise<Hub> {
  const hub = await openHub("all", "library", options);
  try {
    await hub.engine.begin();
    return hub;
  } catch (error) {
    await hub.close();
    throw error;
  }
}

/**
 * Opens a home without starting any work yet. `scope` says which work the hub will do once its engine has begun.
 * `entry` names the program that opens it, such as "cli", "mcp" or "library", and the log records it with the user.
 */
export async function openHub(
  scope: WorkScopeKind,
  entry: string,
  { home, rules, agents = {}, clock }: OpenOptions,
  loops?: EngineOptions["loops"],
): Promise<InternalHub> {
  const calls = entry === "cli" ? undefined : await importLibraryCalls();
  const engine = new Engine({ home: new Home(home), scope, functions: new Map(Object.entries(agents)), loops, clock });
  try {
    engine.lostFacts = await recoverFromLostFacts(engine);
    if (rules !== undefined) await loadProgramRules(engine, rules);
    await engine.open();
    if (entry === "cli" && engine.scope.coversAll) await offerDesktop(engine);
    const via = entry === "mcp" ? "mcp" : entry === "cli" && isInsideRound(engine.home) ? "round" : "library";
    return new InternalHub(engine, { caller: { via, name: `${entry}:${userName()}` }, calls });
  } catch (error) {
    await engine.close();
    throw error;
  }
}

export function rulesError(problems: RulesProblem[]): AutoloopError {
  return new AutoloopError("rules", problems.map(describeProblem).join("\n"));
}

/** The warning for a command that runs while the rules files have errors. Throws if no earlier rules are in force. */
export function rulesWarning({ store }: Deps<"store">): string | undefined {
  const files = store.state.find("origins", "files");
  if (!files?.problems) return undefined;
  const error = rulesError(files.problems);
  // With no rules at all, an event would be recorded and no rule would ever take it.
  if (!files.loaded) throw error;
  return `The rules have errors, so the last good ones stay in force.\n${error.message}`;
}

async function loadProgramRules(engine: Engine, rules: unknown): Promise<void> {
  const [{ compileValue }, load] = await Promise.all([import("../config/compile.js"), importLoadRulesCommand()]);
  const compiled = compileValue(rules, [...engine.machine.functions], engine.home);
  if (compiled.problems) throw rulesError(compiled.problems);
  engine.machine.secrets.setProgramValues(compiled.inlineValues);
  await engine.run(load("library", compiled, engine.now()));
}

/**
 * Records whether desktop notifications can be shown. While another hub serves the home, that hub decides, because this
 * one may be a short command over ssh.
 */
async function offerDesktop(engine: Engine): Promise<void> {
  const isPresent = canNotify();
  const isKnown = engine.store.state.find("channels", DESKTOP.name) !== undefined;
  if (isPresent !== isKnown && !(await engine.isAnotherServing()))
    await engine.run({ type: "offer-desktop", isPresent });
}

export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return `uid-${process.getuid?.()}`;
  }
}
