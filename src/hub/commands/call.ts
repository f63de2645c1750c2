import type { Command } from "../../core/decide.js";
import type { RecordedFact } from "../../core/facts.js";
import { Refused } from "../../core/handlers.js";
import { refusalOfAccess } from "../../core/people/authorize.js";
import { hasRole, OWNER, type Person, type Role } from "../../core/people/person.js";
import type { Deed } from "../../core/people/types.js";
import { findRequest } from "../../core/requests/handlers.js";
import type { Execute } from "../../store/store.js";
import { deepCopy } from "../../text/deep-copy.js";
import { AutoloopError } from "../../text/errors.js";
import type { Deps } from "../engine/capabilities.js";
import { maskSecrets } from "../reads.js";
import { describeAccessRefusal } from "../../wording/people.js";
import type { Caller, CommandContext, CommandDefinition, CommandDeps } from "./definition.js";

const REFUSALS: Record<Caller["via"], string> = {
  library: "A program or the command line may not do this.",
  api: "The API may not do this. Use the command line.",
  mcp: "An outside agent may not do this. Tell the person instead.",
  round: "An agent may not do this from inside its round. It can ask in its reply instead.",
};

/** Checks the caller's access and then the input, and runs the handler. Every call of a command comes through here. */
export async function callCommand<Input extends object, Result>(
  deps: CommandDeps,
  caller: Caller,
  command: CommandDefinition<string, Input, Result>,
  value: unknown,
): Promise<Result> {
  if (!command.access[caller.via]) throw new AutoloopError("refused", REFUSALS[caller.via]);
  const { person = OWNER, requestKey } = caller;
  if (caller.person) requireRole(person, command.access.role);
  const input = command.check(value);
  const { by = caller.name, dryRun }: { by?: string; dryRun?: boolean } = input;
  const context: CommandContext = {
    deps,
    state: deps.store.state,
    caller,
    by,
    person,
    commit: (change, describe) => commitCommand(deps, change, describe, { dryRun, requestKey, person }),
    mask: (text) => maskSecrets(deps, text),
  };
  return command.handle(context, input);
}

/** Throws a refusal unless the person has the role, or a higher one. */
export function requireRole(person: Person, role: Role, deed?: Deed): void {
  if (hasRole(person, role)) return;
  const refusal = { code: "forbidden", person, lacks: "role", role, deed } as const;
  throw new AutoloopError("refused", describeAccessRefusal(refusal), { cause: new Refused(refusal) });
}

type CommitDeps = Deps<"store" | "scope" | "now" | "commit" | "assertOpen">;

/**
 * Commits a command of the core for a caller, and resolves with a copy of what `describe` makes of its facts.
 * With `dryRun`, the command is rolled back after `describe`. With `requestKey`, a repeat gets the first call's facts.
 */
export function commitCommand<Result>(
  deps: CommitDeps,
  command: Command,
  describe: (facts: RecordedFact[]) => Result,
  { dryRun, requestKey, person = OWNER }: { dryRun?: boolean; requestKey?: string; person?: Person },
): Promise<Result> {
  deps.assertOpen();
  return deps.commit((execute) => {
    const run = () => {
      // Timers fire first, so that a card or a lease that expired while no hub was running cannot be used.
      if (command.type === "answer-card" || "goal" in command) execute({ type: "fire-timers" }, deps.now());
      // Access is checked inside the transaction, so that no change of the rules or of the card can come in between.
      const refusal = refusalOfAccess(deps.store.state, person, command);
      if (refusal) throw new Refused(refusal);
      const facts =
        requestKey === undefined ? execute(command, deps.now()) : executeOnce(deps, execute, command, requestKey);
      if (!dryRun) deps.scope.adoptAffected(facts);
      return deepCopy(describe(facts));
    };
    return dryRun ? deps.store.rehearse(run) : run();
  });
}

function executeOnce({ store, now }: CommitDeps, execute: Execute, command: Command, key: string): RecordedFact[] {
  const earlier = findRequest(store.state, key);
  if (!earlier) {
    const facts = execute(command, now());
    execute({ type: "note-request", key, facts: facts.length }, now());
    return facts;
  }
  const facts: RecordedFact[] = [];
  for (const fact of store.log.after(earlier.after)) {
    if (facts.length === earlier.count) break;
    facts.push(fact);
  }
  return facts;
}
