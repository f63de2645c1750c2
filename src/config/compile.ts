import * as z from "zod";
import { AGENT_KINDS, BUILT_IN_AGENTS } from "../agents/kinds.js";
import { DESKTOP, type RuleSet, type RulesProblem } from "../core/rules/settings.js";
import type { Agent, Origin } from "../core/rules/rule.js";
import { realPath } from "../system/files.js";
import type { Home } from "../system/home.js";
import { asText } from "../text/json.js";
import { compileAgent, compileChannel, compileSource, type MakeSecretRef } from "./declarations.js";
import { MAX_PROBLEMS, readDocument, sizeProblems, TooManyProblems, type RulesDocument } from "./document.js";
import { RulesFileCache, type RulesDraft } from "./files.js";
import { kindsFor } from "./kinds.js";
import { compileRule } from "./rule.js";
import { settingsShape } from "./schema.js";
import { addReferencedEntries, collectSections } from "./sections.js";

/** The compiled rules or all of their problems, with the files that were read and a hash of their content. */
export type CompileResult = { fingerprint: string; files: string[] } & (
  | { ruleSet: RuleSet; inlineValues: Map<string, string>; problems?: undefined }
  | { ruleSet?: undefined; problems: RulesProblem[] }
);

export function compileFiles(paths: string[], fileCache = new RulesFileCache(), home?: Home): CompileResult {
  const read = paths.map((path) => readDocument(path, fileCache));
  const documents = read.flatMap(({ document }) => document ?? []);
  const problems = read.flatMap((result) => result.problems);
  return compile({ origin: "files", documents, problems, fileCache, home });
}

/** Compiles one file that is not yet in force. It may use the sources, agents, channels and settings of `homePaths`. */
export function compileDraft(draft: RulesDraft, homePaths: string[], home?: Home): CompileResult {
  const fileCache = new RulesFileCache();
  const path = fileCache.add(draft);
  const { document, problems } = readDocument(path, fileCache);
  const others = homePaths
    .filter((other) => realPath(other) !== realPath(path))
    .flatMap((other) => readDocument(other, new RulesFileCache()).document ?? []);
  return compile({ origin: "files", documents: document ? [document] : [], others, problems, fileCache, home });
}

/** Compiles the rules that a program passes to the library. `functions` holds the names of its function agents. */
export function compileValue(value: unknown, functions: string[], home?: Home): CompileResult {
  const document: RulesDocument = { file: "rules", folder: process.cwd(), value, locate: () => ({}) };
  const problems = sizeProblems(document.file, value);
  const documents = problems.length === 0 ? [document] : [];
  return compile({ origin: "library", documents, problems, fileCache: new RulesFileCache(), functions, home });
}

export function builtInAgents(): Agent[] {
  return BUILT_IN_AGENTS.map((use) => ({ name: use, use, program: AGENT_KINDS.get(use)?.program, env: {} }));
}

interface CompileInput {
  origin: Origin;
  documents: RulesDocument[];
  /** Further documents, which supply whatever `documents` refer to and do not define. */
  others?: RulesDocument[];
  problems: RulesProblem[];
  fileCache: RulesFileCache;
  functions?: string[];
  /** The home whose plugins the rules may use. Without it, only the built-in kinds are known. */
  home?: Home;
}

function compile(input: CompileInput): CompileResult {
  try {
    return compileSections(input);
  } catch (error) {
    if (!(error instanceof TooManyProblems)) throw error;
    const { fileCache, problems } = input;
    const more = { file: error.message, message: `there are more than ${MAX_PROBLEMS} errors. Mend these first` };
    const shown = [...problems.slice(0, MAX_PROBLEMS).toSorted(byFileAndLine), more];
    return { fingerprint: fileCache.fingerprint(), files: fileCache.files, problems: shown };
  }
}

function byFileAndLine(a: RulesProblem, b: RulesProblem): number {
  return a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0);
}

/** Compiles every entry, even after another has failed, so that all errors are reported at once. */
function compileSections(input: CompileInput): CompileResult {
  const { origin, documents, others, problems, fileCache, functions = [] } = input;
  const sections = collectSections(documents, problems);
  if (others) addReferencedEntries(sections, collectSections(others, []));
  const inlineValues = new Map<string, string>();
  const makeRef: MakeSecretRef = (keyPath, value) => {
    if (value.startsWith("env:")) return value;
    const ref = ["inline", origin, ...keyPath.map(encodeKey)].join(":");
    inlineValues.set(ref, value);
    return ref;
  };

  const entries = {
    source: [...sections.sources.values()],
    agent: [...sections.agents.values()],
    channel: [...sections.channels.values()],
  };
  const kinds = kindsFor(entries, fileCache, input.home);
  const sources = [...sections.sources].flatMap(([name, entry]) => compileSource(name, entry, makeRef, kinds) ?? []);
  const declared = [...sections.agents].flatMap(([name, entry]) => compileAgent(name, entry, makeRef, kinds) ?? []);
  const channels = [...sections.channels].flatMap(([name, entry]) => compileChannel(name, entry, makeRef, kinds) ?? []);
  const given: Agent[] = [...builtInAgents(), ...functions.map((name) => ({ name, use: "function", env: {} }))];
  const declaredKinds = [...sections.agents].map(([name, entry]) => [name, asText(entry.fields.use) ?? ""] as const);
  const written = Object.fromEntries([...sections.settings].map(([key, entry]) => [key, entry.value]));
  const settings = z.object(settingsShape).safeParse(written).data ?? {};

  const context = {
    kinds,
    sources: new Map([...sections.sources].map(([name, entry]) => [name, entry.fields])),
    agentKinds: new Map([...given.map(({ name, use }) => [name, use] as const), ...declaredKinds]),
    agents: new Map([...given, ...declared].map((agent) => [agent.name, agent])),
    channelNames: [...sections.channels.keys(), DESKTOP.name],
    anySource: origin === "library",
    hasCluster: sections.settings.has("cluster"),
    timezone: settings.timezone,
    fileCache,
    makeRef,
  };
  const rules = sections.rules.flatMap((entry) => compileRule(entry, context) ?? []);

  const ruleSet = { settings, sources, agents: declared, channels, rules };
  const { files } = fileCache;
  const fingerprint = fileCache.fingerprint(origin === "files" ? "" : JSON.stringify(ruleSet));
  if (problems.length === 0) return { fingerprint, files, ruleSet, inlineValues };
  return { fingerprint, files, problems: problems.toSorted(byFileAndLine) };
}

/** Percent-encodes a key for a secret's reference. A lone surrogate, which no URI can hold, becomes `%uXXXX`. */
function encodeKey(name: string): string {
  return name.replaceAll(/(\p{Cs})|\P{Cs}+/gu, (text, half?: string) =>
    half ? `%u${half.charCodeAt(0).toString(16)}` : encodeURIComponent(text),
  );
}
