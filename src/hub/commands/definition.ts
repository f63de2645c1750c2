// A person's command is defined once, with `defineCommand`. The library's check of its input, its HTTP route and its MCP
// tool are all derived from that definition. "Add a command" in CONTRIBUTING.md has an example.
import type * as z from "zod/mini";
import type { Command } from "../../core/decide.js";
import type { RecordedFact } from "../../core/facts.js";
import type { LeaseHolder } from "../../core/goals/rows.js";
import type { Person, Role } from "../../core/people/person.js";
import type { State } from "../../core/state.js";
import type { ViewContext } from "../../views/items.js";
import type { Deps } from "../engine/capabilities.js";
import { createInputCheck, type InputOf } from "./input-check.js";

/** Which callers may use a command. The command is closed to every kind of caller that is left out. */
export interface CommandAccess<Key extends string = string> {
  /** The least role that a person needs. What a member may then commit is decided in `core/people/authorize.ts`. */
  role: Exclude<Role, "viewer">;
  /** A program that uses the library, the command line, and an approver who presses a button in a chat. */
  library?: true;
  /** The HTTP API, and with it the inbox. */
  api?: {
    /** The route is a POST. A segment `:card`, `:task` or `:goal` gives the input's key of that name. */
    path: string;
    /** The keys of the input that the request's body may hold. */
    body?: Key[];
  };
  /** An outside agent, through a tool of `autoloop mcp`. The tool has the command's name. */
  mcp?: {
    title: string;
    description: string;
    /** What a client is told about the tool. Choose "starts work" if an agent or a verify command may then run. */
    effect: "records" | "starts work";
    /** The keys of the input that the tool takes, each with its description for the model, or "" for none. */
    keys: Partial<Record<Key, string>>;
  };
  /** An agent that runs the command line inside one of this home's rounds. */
  round?: true;
}

export interface Caller {
  via: Exclude<keyof CommandAccess, "role">;
  /** The person whose role limits the call. Absent for a caller at the machine itself, whom no role limits. */
  person?: Person;
  /** The name that the log records, such as `cli:ann`, unless the input has a `by`. */
  name: string;
  /** An idempotency key. A second call with the same key changes nothing, and gets the result of the first. */
  requestKey?: string;
  /** The MCP client that calls. It owns the leases that it claims. */
  client?: LeaseHolder;
}

export type CommandDeps = ViewContext & Deps<"machine" | "scope" | "commit" | "reloadRules" | "assertOpen">;

/** What a command's handler works with. */
export interface CommandContext {
  deps: CommandDeps;
  state: State;
  caller: Caller;
  /** Who acts: the input's `by` if it has one, or else the caller's name. */
  by: string;
  /** The person whose role limits the call. For a caller at the machine itself, that is the owner. */
  person: Person;
  /**
   * Commits a command of the core, and resolves with what `describe` makes of its facts. `describe` sees the state just
   * as that command left it. If the input has `dryRun`, nothing is recorded.
   */
  commit: <Result>(command: Command, describe: (facts: RecordedFact[]) => Result) => Promise<Result>;
  /** Copies a value with the home's secrets masked. Pass a person's free text through this before it enters the log. */
  mask: <Value>(value: Value) => Value;
}

export interface CommandDefinition<Name extends string = string, Input = object, Result = unknown> {
  name: Name;
  /** The `zod/mini` schema of each key. Schemas only check: the handler parses ids and fills in defaults. */
  input: z.core.$ZodShape;
  access: CommandAccess;
  /** Throws a usage error unless the value fits `input`. */
  check(value: unknown): Input;
  handle(context: CommandContext, input: Input): Promise<Result>;
  /** Wraps a result that is no object, because the API and MCP answer with a JSON object. */
  toJson?(result: Result): object;
}

export function defineCommand<Name extends string, Shape extends z.core.$ZodShape, Result>(
  definition: Omit<CommandDefinition<Name, InputOf<Shape>, Result>, "check"> & {
    input: Shape;
    access: CommandAccess<NoInfer<keyof Shape & string>>;
    /** What an error message calls the whole input, as in "An answer must be an object". */
    noun?: string;
  },
): CommandDefinition<Name, InputOf<Shape>, Result> {
  return { ...definition, check: createInputCheck<Shape>(definition.noun ?? "The input", definition.input) };
}
