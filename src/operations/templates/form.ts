import { GitError } from "../../git/git.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted, suggest } from "../../text/phrases.js";
import type { Field, Template } from "./catalogue.js";
import { adaptToForge } from "./forges.js";
import { GUESSES } from "./guesses.js";
import { KINDS, type FieldContext } from "./kinds.js";

/** A template's values as they are gathered. Each is checked when it is given. */
export class Form {
  /** The values so far, by key. An optional value that was left out is present as `undefined`. */
  readonly values = new Map<string, string | undefined>();

  constructor(
    private readonly template: Template,
    private readonly context: FieldContext,
  ) {}

  /** The template's fields, as they are on the forge that has been chosen so far. */
  get fields(): Field[] {
    return adaptToForge(this.template, this.values.get("forge")).fields;
  }

  /** Yields each field that has no value. A field is looked up only in its turn, because `forge` changes later ones. */
  *unfilled(): Generator<Field> {
    for (const { key } of this.template.fields)
      if (!this.values.has(key)) yield* this.fields.filter((field) => field.key === key);
  }

  /** Stores the `key=value` words of `--set`. Returns all of their errors, so that the person can fix them in one go. */
  async takeAssignments(assignments: string[]): Promise<string[]> {
    const faults: (string | undefined)[] = [];
    for (const assignment of assignments) faults.push(await this.takeAssignment(assignment));
    return faults.filter((fault) => fault !== undefined);
  }

  /** Gives each remaining field its default, and returns the errors. Fields go in order, because a guess may use `cwd`. */
  async takeDefaults(): Promise<string[]> {
    const faults: (string | undefined)[] = [];
    for (const field of this.unfilled()) faults.push(await this.takeDefault(field));
    return faults.filter((fault) => fault !== undefined);
  }

  /** Checks and stores one value. Returns the error if the value is not valid. */
  async take({ key, kind, optional }: Field, typed: string): Promise<string | undefined> {
    const isBlank = typed.trim() === "";
    if (isBlank && !optional) return `${quoted(key)} must not be empty.`;
    try {
      this.values.set(key, isBlank ? undefined : await KINDS[kind](typed, this.context));
      return undefined;
    } catch (error) {
      if (!(error instanceof AutoloopError)) throw error;
      return `${quoted(key)} ${error.message.replace(/(?<![.?])$/, ".")}`;
    }
  }

  private async takeAssignment(assignment: string): Promise<string | undefined> {
    const keys = this.template.fields.map(({ key }) => key);
    const [, key, typed = ""] = /^(\w+)=(.*)$/s.exec(assignment) ?? [];
    // The error does not quote the word, because the word may be a secret.
    if (key === undefined) return `--set takes key=value. The keys are ${keys.join(", ")}.`;
    const field = this.template.fields.find((each) => each.key === key);
    if (!field) return `${this.template.name} has no value ${quoted(key)}. ${suggest(key, keys)}`;
    if (this.values.has(key)) return `${quoted(key)} is set twice. Remove one.`;
    const fault = await this.take(field, typed);
    // An invalid value still fills its field, or the default would be used or reported as a second error.
    if (fault !== undefined) this.values.set(key, undefined);
    return fault;
  }

  private async takeDefault(field: Field): Promise<string | undefined> {
    if (field.secret === "random") return undefined;
    const typed = await defaultOf(field, this.values);
    if (typed === undefined && !field.optional) return `--set ${field.key}=… is missing: ${field.about}.`;
    const fault = await this.take(field, typed ?? "");
    return fault && `${fault} Give it with --set ${field.key}=…`;
  }
}

export async function defaultOf(field: Field, values: Form["values"]): Promise<string | undefined> {
  const directory = values.get("cwd") ?? process.cwd();
  try {
    return (field.guess && (await GUESSES[field.guess](directory, values.get("forge")))) ?? field.default;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new AutoloopError("usage", `${quoted(field.key)} cannot be read off ${directory}, where ${error.message}`);
  }
}
