import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isFile } from "../../system/files.js";
import { packageFile } from "../../system/package.js";
import { decodeText } from "../../text/decode.js";
import { AutoloopError } from "../../text/errors.js";
import { noSuch } from "../../wording/sentences.js";
import { GUESS_NAMES } from "./guesses.js";
import { KIND_NAMES } from "./kinds.js";

const field = z.strictObject({
  /** The question that `add` asks for this value at a terminal. */
  about: z.string(),
  kind: z.enum(KIND_NAMES),
  /** Names a way to guess the value from the project. A successful guess is used instead of `default`. */
  guess: z.enum(GUESS_NAMES).optional(),
  default: z.string().optional(),
  /** Whether the value may be empty. Its property is then left out of the rules. */
  optional: z.boolean().default(false),
  /** Whether `add` skips the question, so that only `--set` can change the value. */
  unasked: z.boolean().default(false),
  /** Marks the value as a secret: either one that autoloop generates, or one with instructions on how to get it. */
  secret: z.union([z.literal("random"), z.strictObject({ howToGet: z.string() })]).optional(),
});

const description = z.strictObject({
  summary: z.string(),
  /** The template's values, in the order in which they are asked. `cwd` and `forge` come before the values that use them. */
  values: z.record(z.string(), field),
  /** What differs in the rules on a forge other than GitHub: by forge, the new value at each dotted path. */
  forges: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
  /** The programs that the template's rules run, besides the agent. */
  programs: z.array(z.string()).default([]),
  /** Whether the job's source takes webhooks, so that a sender must be given its URL. */
  takesWebhooks: z.boolean().default(false),
  /** Tells the person how to start a job that has no schedule. */
  start: z.string().optional(),
});

export type Field = z.output<typeof field> & { key: string };

export interface Template extends Omit<z.output<typeof description>, "values"> {
  name: string;
  fields: Field[];
  rules: string;
  prompt: string;
  /** The path of the template's README. */
  readme: string;
}

export function listTemplates(): Template[] {
  return templateNames().map(readTemplate);
}

export function findTemplate(name: string): Template {
  const names = templateNames();
  if (names.includes(name)) return readTemplate(name);
  throw new AutoloopError("usage", noSuch("template", name, names));
}

function templateNames(): string[] {
  const folder = packageFile("templates");
  return readdirSync(folder)
    .filter((name) => isFile(join(folder, name, "template.json")))
    .toSorted();
}

function readTemplate(name: string): Template {
  const path = (file: string) => packageFile(`templates/${name}/${file}`);
  const read = (file: string) => decodeText(readFileSync(path(file)));
  const { values, ...rest } = description.parse(JSON.parse(read("template.json")));
  return {
    name,
    ...rest,
    fields: Object.entries(values).map(([key, each]) => ({ key, ...each })),
    rules: read("rules.jsonc"),
    prompt: read("prompt.md"),
    readme: path("README.md"),
  };
}
