// The public classes `Hub` and `Goals` have no fields for their internals, which would show in the library's types.
// Their methods look the internals up here instead.
import type { Caller, CommandDeps } from "./commands/definition.js";
import type * as LibraryCalls from "./commands/library-calls.js";
import type { CommandInput, CommandName, CommandResult } from "./commands/list.js";
import type { Deps } from "./engine/capabilities.js";

export interface HubContext {
  deps: CommandDeps & Deps<"signals" | "until">;
  caller: Caller;
  /**
   * The code that checks inputs and runs commands. A program's hub has it from the start, so that a method reads its
   * arguments before it returns. The command line's hub loads it for its first command.
   */
  calls?: typeof LibraryCalls;
  idle(): Promise<void>;
  close(): Promise<void>;
}

const contexts = new WeakMap<object, HubContext>();

export function setContext(owner: object, context: HubContext): void {
  contexts.set(owner, context);
}

export function contextOf(owner: object): HubContext {
  const context = contexts.get(owner);
  if (!context) throw new TypeError("Call this method on the hub that open() returned");
  return context;
}

export function importLibraryCalls(): Promise<typeof LibraryCalls> {
  return import("./commands/library-calls.js");
}

/** Calls a command for a method of `Hub` or `Goals`. The command's input is `args` and `options` together. */
export async function call<Name extends CommandName>(
  owner: object,
  name: Name,
  args: CommandInput<Name>,
  options: Partial<CommandInput<Name>> = {},
  from?: Pick<Caller, "requestKey" | "person">,
): Promise<CommandResult<Name>> {
  const context = contextOf(owner);
  const calls = (context.calls ??= await importLibraryCalls());
  const caller = from ? { ...context.caller, ...from } : context.caller;
  return calls.callWithArguments(context.deps, caller, name, args, options) as Promise<CommandResult<Name>>;
}
