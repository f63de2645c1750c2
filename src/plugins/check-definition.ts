import * as z from "zod";
import { formatValidationError, validate } from "../text/schema.js";
import { API_VERSION, type Definition } from "./definitions.js";

const callable = z.custom((value) => typeof value === "function", "must be a function");

const COMMON = {
  use: z.string().regex(/^[a-z][a-z\d-]{0,49}$/, "must be up to 50 lower-case letters, digits and hyphens"),
  settings: z.custom((value) => value instanceof z.ZodObject, 'must be a z.object(), with z from "autoloop/plugin"'),
  secretKeys: z.array(z.string()).optional(),
};

const SHAPES = {
  source: z.object({
    ...COMMON,
    family: z.literal("alerts").optional(),
    polls: z.boolean().optional(),
    open: callable,
  }),
  agent: z.object({ ...COMMON, program: z.array(z.string().min(1)).min(1), run: callable }),
  channel: z.object({
    ...COMMON,
    answeredBy: z.enum(["presser", "reader", "link"]),
    capabilities: z.object({ maxSize: z.int().min(200), sizeOf: callable, maxButtons: z.int().min(0) }),
    rates: z.array(z.object({ requests: z.int().min(1), perMs: z.int().min(1) })),
    connect: callable,
  }),
};

/** The keys that autoloop itself reads in the rules' entry of a source, an agent or a channel. */
const RESERVED_KEYS = ["use", "env", "approvers", "paths", "program", "model"];

/** Returns the definition, or throws an error that says what is wrong with it. Plugins are often untyped. */
export function checkDefinition<Given extends Definition>(definition: Given): Given {
  const { seam, settings, secretKeys = [] } = definition;
  const [apiVersion, own]: [number, number] = [definition.apiVersion, API_VERSION];
  const fault = (text: string) => new Error(`its ${seam} is not well defined: ${text}`);
  if (apiVersion !== own) {
    const fix = apiVersion > own ? "Upgrade autoloop" : `Write "apiVersion: ${own}"`;
    throw fault(`"apiVersion" is ${apiVersion}, and this autoloop has version ${own}. ${fix}`);
  }
  const { errors } = validate(SHAPES[seam], definition);
  if (errors) throw fault(errors.map(formatValidationError).join("; "));
  const keys = Object.keys(settings.shape);
  const [reserved, unknown] = [
    keys.find((key) => RESERVED_KEYS.includes(key)),
    secretKeys.find((key) => !keys.includes(key)),
  ];
  if (reserved) throw fault(`the setting "${reserved}" is autoloop's own. Choose another name`);
  if (unknown) throw fault(`"secretKeys" names "${unknown}", which is not among the settings`);
  return definition;
}
