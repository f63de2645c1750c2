import type { Command } from "../../core/decide.js";
import type { Person } from "../../core/people/person.js";
import type { CommandInput, CommandResult } from "../commands/list.js";
import type { Deps } from "../engine/capabilities.js";

/** What a press or a message in a channel can make the hub do. */
export interface PressCommands {
  /** Calls a person's command, unless one was called under the same key before. */
  call<Name extends "answer" | "say" | "do">(
    name: Name,
    input: CommandInput<Name>,
    person: Person,
    key?: string,
  ): Promise<CommandResult<Name>>;
  /** Commits a command, unless one was committed under the same key before. */
  runOnce(key: string, command: Command): Promise<unknown>;
}

/** What making and reading a card's buttons and links needs of the hub. */
export type CardMessageDeps = Deps<"home" | "store" | "machine" | "now">;

/** What sending cards and taking their answers needs of the hub. */
export type OutboxDeps = CardMessageDeps & Deps<"scope" | "run" | "warn">;
