import { AutoloopError } from "../text/errors.js";
import { quoted, suggest } from "../text/phrases.js";
import type { Field, Template } from "./catalogue.js";
import { GUESSES } from "./guesses.js";
import { KINDS, type Setting } from "./kinds.js";

/** A template's values as they are gathered. Each is checked when it is given. */
export class Form {
  /** An optional value that was left out is here too, as nothing. */
  readonly values = new Map<string, string | undefined>();

  constructor(
    private readonly template: Template,
    private readonly setting: Setting,
  ) {}

  get unfilled(): Field[] {
    return this.template.fields.filter(({ key }) => !this.values.has(key));
  }

  /** Takes `key=value` words. Gives every fault, so that one more try can mend them all. */
  takeAssignments(assignments: string[]): string[] {
    const keys = this.template.fields.map(({ key }) => key);
    return assignments.flatMap((assignment) => {
      const [, key, typed = ""] = /^(\w+)=(.*)$/s.exec(assignment) ?? [];
      // The word is not repeated, because it may be a secret.
      if (key === undefined) return `--set takes key=value. The keys are ${keys.join(", ")}.`;
      const field = this.template.fields.find((each) => each.key === key);
      if (!field) return `${this.template.name} has no value ${quoted(key)}. ${suggest(key, keys)}`;
      if (this.values.has(key)) return `${quoted(key)} is set twice. Remove one.`;
      const fault = this.take(field, typed);
      // Its default must not stand in, nor be reported as a second fault.
      if (fault !== undefined) this.values.set(key, undefined);
      return fault ?? [];
    });
  }

  /** Fills the rest with defaults, and says which have none. */
  takeDefaults(): string[] {
    return this.unfilled.flatMap((field) => {
      if (field.secret === "random") return [];
      const typed = defaultOf(field, this.values.get("cwd"));
      if (typed === undefined && !field.optional) return `--set ${field.key}=… is missing: ${field.about}.`;
      const fault = this.take(field, typed ?? "");
      return fault === undefined ? [] : `${fault} Give it with --set ${field.key}=…`;
    });
  }

  /** Gives what is wrong with the value, if it is not taken. */
  take({ key, kind, optional }: Field, typed: string): string | undefined {
    const isBlank = typed.trim() === "";
    if (isBlank && !optional) return `${quoted(key)} must not be empty.`;
    try {
      this.values.set(key, isBlank ? undefined : KINDS[kind](typed, this.setting));
      return undefined;
    } catch (error) {
      if (!(error instanceof AutoloopError)) throw error;
      return `${quoted(key)} ${error.message.replace(/(?<![.?])$/, ".")}`;
    }
  }
}

export function defaultOf(field: Field, directory = process.cwd()): string | undefined {
  return (field.guess && GUESSES[field.guess](directory)) ?? field.default;
}
