// Each of the things that users build on, as lines. A removal or a change takes a line away, and an addition takes none.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createProgram } from "../../../src/cli/program.js";
import { hasRole, ROLES } from "../../../src/core/people/person.js";
import { jsonSchema } from "../../../scripts/rules-schema.js";
import { ROUTES } from "../../../src/http/router.js";
import { librarySurface } from "./library.js";

export const SURFACES = {
  library: librarySurface,
  commands: () => [
    ...commandLines(
      createProgram(async () => {}),
      "autoloop",
    ),
  ],
  routes: () =>
    ROUTES.flatMap(({ method, path, access }) => {
      const roles = ROLES.filter((role) => hasRole({ role }, access));
      return (roles.length > 0 ? roles : [access]).map((caller) => `${method} ${path} for ${caller}`);
    }),
  tools: toolLines,
  rules() {
    const { definitions, ...file } = jsonSchema();
    return Object.entries({ file, ...(definitions as object) }).flatMap(([name, schema]) => [
      ...schemaLines(name, schema),
    ]);
  },
};

export async function surfaceOf(name, root) {
  return [...new Set<string>(await SURFACES[name](root))].toSorted((a, b) => (a < b ? -1 : 1));
}

export function* commandLines(command, path) {
  const values = ({ argChoices, defaultValue }) => [
    ...(argChoices ?? []).map((choice) => ` may be ${choice}`),
    ...(defaultValue === undefined ? [] : [` defaults to ${JSON.stringify(defaultValue)}`]),
  ];
  const needed = [
    ...command.registeredArguments.filter(({ required }) => required).map((argument) => `<${argument.name()}>`),
    ...command.options.filter(({ mandatory }) => mandatory).map(({ long }) => long),
  ];
  yield [path, ...needed].join(" ");
  for (const [index, argument] of command.registeredArguments.entries()) {
    const line = `${path} argument ${index + 1}: ${argument.name()}${argument.variadic ? "..." : ""}`;
    for (const detail of ["", ...values(argument)]) yield line + detail;
  }
  for (const option of command.options) {
    if (option.optional) yield `${path} takes ${option.long}`;
    for (const detail of ["", ...values(option)]) yield `${path} takes ${option.flags}${detail}`;
  }
  for (const inner of command.commands) yield* commandLines(inner, `${path} ${inner.name()}`);
}

export function* schemaLines(path, schema) {
  const {
    properties = {},
    additionalProperties: others,
    items,
    anyOf = [],
    oneOf = [],
    enum: values = [],
    ...rest
  } = schema;
  const { description: _description, title: _title, $schema: _dialect, required, ...limits } = rest;
  if (Object.keys(limits).length > 0) yield `${path}: ${JSON.stringify(limits, sortingKeys)}`;
  if (schema.properties && !path.includes(" gives"))
    yield `${path} needs ${required?.toSorted().join(", ") || "nothing"}`;
  for (const value of values) yield `${path} may be ${JSON.stringify(value)}`;
  for (const [key, inner] of Object.entries(properties)) yield* schemaLines(`${path}.${key}`, inner);
  if (typeof others === "object") yield* schemaLines(`${path}.*`, others);
  if (items) yield* schemaLines(`${path}[]`, items);
  for (const variant of [...anyOf, ...oneOf]) {
    const use = variant.properties?.use?.const;
    yield* schemaLines(use ? `${path}{${use}}` : path, variant);
  }
}

function sortingKeys(_key, value) {
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

async function toolLines(root) {
  const home = mkdtempSync(join(tmpdir(), "autoloop-surface-"));
  const client = new Client({ name: "surface", version: "1" });
  try {
    const args = [join(root, "dist/cli/main.js"), "mcp"];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { HOME: home } }));
    return (await client.listTools()).tools.flatMap(({ name, inputSchema, outputSchema }) => [
      ...schemaLines(name, inputSchema),
      ...schemaLines(`${name} gives`, outputSchema),
    ]);
  } finally {
    await client.close();
    rmSync(home, { recursive: true, force: true });
  }
}
