import type { z } from "zod";
import { mcpServers } from "../agents/options.js";
import { prices } from "../agents/prices.js";
import { DESKTOP, type Channel, type Source } from "../core/rules/settings.js";
import type { Agent, McpServer, SandboxPaths, SecretRef } from "../core/rules/rule.js";
import { asText, isRecord } from "../text/json.js";
import { quoted, suggest } from "../text/phrases.js";
import { commandLine, environment } from "../text/schema.js";
import { argvOf } from "../text/shell.js";
import type { ConfigEntry } from "./document.js";
import type { Kinds } from "./kinds.js";
import { portablePath } from "./local-paths.js";
import { agentSchema, channelSchema, paths, sourceSchema } from "./schema.js";
import { PLAIN_VARIABLE_PREFIX } from "./secrets.js";

export const RESERVED_SOURCES = ["cli", "cron", "agent", "goal"];
/** The keys of a source or channel that are not among its kind's settings. */
const COMMON_KEYS = ["use", "env", "approvers"];

/** Returns the reference that the log stores in place of a value in the rules. `keyPath` is where the value stands. */
export type MakeSecretRef = (keyPath: string[], value: string) => SecretRef;

export function compileSource(
  name: string,
  entry: ConfigEntry,
  makeRef: MakeSecretRef,
  kinds: Kinds,
): Source | undefined {
  if (RESERVED_SOURCES.includes(name)) return entry.report([], "this name is reserved. Choose another");
  const [use, kind] = kindOf(entry, kinds.source) ?? [];
  if (!use || !kind) return undefined;
  const { fields, document } = entry;
  const isValid = entry.parse(sourceSchema(use, kind)) !== undefined;
  const errors = kind.check?.(fields) ?? [];
  for (const { path, message } of errors) entry.report(path, message);
  if (!isValid || errors.length > 0) return undefined;
  return {
    name,
    use,
    ...splitSecrets(entry, kind.secretKeys, ["sources", name], makeRef),
    plugin: kind.plugin,
    folder: document.folder,
    env: fields.env ? compileEnv(environment.parse(fields.env), ["sources", name, "env"], makeRef) : undefined,
    polls: kind.polls?.(fields) || undefined,
    isForge: kind.family === "forge" || undefined,
  };
}

export function compileChannel(
  name: string,
  entry: ConfigEntry,
  makeRef: MakeSecretRef,
  kinds: Kinds,
): Channel | undefined {
  if (name === DESKTOP.name || entry.fields.use === DESKTOP.use) {
    const fix = 'To turn it on or off, write "desktop": true or false at the top';
    return entry.report([], `the desktop needs no declaring. ${fix}`);
  }
  const [use, kind] = kindOf(entry, kinds.channel) ?? [];
  const parsed: Record<string, unknown> | undefined = use && kind ? entry.parse(channelSchema(use, kind)) : undefined;
  if (!use || !kind || !parsed) return undefined;
  const approvers = Array.isArray(parsed.approvers) ? parsed.approvers.map(String) : [];
  return {
    name,
    use,
    ...splitSecrets(entry, kind.secretKeys, ["channels", name], makeRef),
    approvers,
    plugin: kind.plugin,
  };
}

function splitSecrets({ fields }: ConfigEntry, secretKeys: string[], keyPath: string[], makeRef: MakeSecretRef) {
  const given = Object.keys(fields).filter((key) => fields[key] !== undefined && !COMMON_KEYS.includes(key));
  const secrets = given.filter((key) => secretKeys.includes(key));
  return {
    secrets: Object.fromEntries(secrets.map((key) => [key, makeRef([...keyPath, key], String(fields[key]))])),
    options: Object.fromEntries(given.filter((key) => !secrets.includes(key)).map((key) => [key, fields[key]])),
  };
}

export function compileAgent(
  name: string,
  entry: ConfigEntry,
  makeRef: MakeSecretRef,
  kinds: Kinds,
): Agent | undefined {
  const [use, kind] = kindOf(entry, kinds.agent) ?? [];
  const parsed: Record<string, unknown> | undefined = use && kind ? entry.parse(agentSchema(use, kind)) : undefined;
  if (!use || !parsed) return undefined;
  if (kind?.plugin) return compilePluginAgent({ name, use }, entry, makeRef, { ...kind, plugin: kind.plugin });
  const command = commandLine.optional().parse(parsed.command);
  const program = asText(parsed.program);
  const argv = command ? argvOf(command) : program ? [program] : kind?.program;
  return {
    name,
    use,
    program: argv,
    model: asText(parsed.model),
    env: compileEnv(environment.optional().parse(parsed.env), ["agents", name], makeRef),
    paths: parsed.paths ? compilePaths(paths.parse(parsed.paths), entry.document.folder) : undefined,
    tools: Array.isArray(parsed.tools) ? parsed.tools.map(String) : undefined,
    mcp: parsed.mcp ? compileServers(mcpServers.parse(parsed.mcp), ["agents", name, "mcp"], makeRef) : undefined,
    prices: prices.optional().parse(parsed.prices),
  };
}

/** A plugin's settings are kept as they were written. Its `tools` or `command` need not mean what a built-in kind's do. */
function compilePluginAgent(
  { name, use }: Pick<Agent, "name" | "use">,
  entry: ConfigEntry,
  makeRef: MakeSecretRef,
  kind: { plugin: string; program?: string[]; secretKeys?: string[] },
): Agent {
  const { options: given, secrets } = splitSecrets(entry, kind.secretKeys ?? [], ["agents", name, "plugin"], makeRef);
  const { program, model, paths: shown, ...options } = given;
  const command = commandLine.optional().parse(program);
  return {
    name,
    use,
    program: command === undefined ? kind.program : [command].flat(),
    model: asText(model),
    env: compileEnv(environment.optional().parse(entry.fields.env), ["agents", name], makeRef),
    paths: shown ? compilePaths(paths.parse(shown), entry.document.folder) : undefined,
    plugin: { name: kind.plugin, options, secrets },
  };
}

export function compilePaths({ read, write }: SandboxPaths, folder: string): SandboxPaths {
  const portable = (path: string) => portablePath(path, folder);
  return { read: read.map(portable), write: write.map(portable) };
}

function compileServers(servers: z.output<typeof mcpServers>, keyPath: string[], makeRef: MakeSecretRef) {
  const compiled = Object.entries(servers).map(([name, server]): [string, McpServer] => {
    const { command = "", args, env, url, headers } = server;
    if (url !== undefined) return [name, { url, headers: compileEnv(headers, [...keyPath, name], makeRef) }];
    // With "args", which is how other tools' settings write a server, "command" is a program and not shell text.
    const argv = args ? [command, args].flat() : argvOf(command);
    return [name, { command: argv, env: compileEnv(env, [...keyPath, name], makeRef) }];
  });
  return Object.fromEntries(compiled);
}

/** Turns an `env` key, which is an object of values or a list of names, into a reference for each variable. */
export function compileEnv(env: z.output<typeof environment> = {}, keyPath: string[], makeRef: MakeSecretRef) {
  if (Array.isArray(env)) return Object.fromEntries(env.map((name) => [name, `${PLAIN_VARIABLE_PREFIX}${name}`]));
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, makeRef([...keyPath, name], value)]));
}

function kindOf<Kind>(entry: ConfigEntry, kinds: Map<string, Kind>): [string, Kind] | undefined {
  if (!isRecord(entry.value)) return entry.report([], 'must be an object with a "use" key');
  const use = asText(entry.fields.use);
  const kind = kinds.get(use ?? "");
  if (use && kind) return [use, kind];
  const fault = use === undefined ? "is missing" : `names no known kind: ${quoted(use)}`;
  return entry.report(["use"], `${fault}. ${suggest(use ?? "", [...kinds.keys()])}`);
}
