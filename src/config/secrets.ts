import { statSync } from "node:fs";
import type { SecretRef } from "../core/rules/rule.js";
import type { RulesProblem } from "../core/rules/settings.js";
import { damagedFileError, parseStored, readIfPresent, writeAtomically } from "../system/files.js";
import type { Home } from "../system/home.js";
import { decodeText } from "../text/decode.js";
import { codeOf, messageOf } from "../text/errors.js";
import { isSecretName } from "../text/mask.js";

/** The prefix of a reference from the list form of `env`. It resolves like `env:`, but marks no secret. */
export const PLAIN_VARIABLE_PREFIX = "variable:";

const MAX_ENV_FILE_BYTES = 1_000_000;
const MAX_PROBLEMS = 100;
const IGNORED_LINE = "this line is ignored. Write NAME=value, with straight quotes or none";

const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)$/s;
const QUOTED = /^\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')\s*(?:#.*)?$/s;

/**
 * Resolves the rules' references to their values. `env:NAME` is read from the environment, then from secrets.env. A
 * value written straight into a rules file is kept in inline-values.json, because the log must never hold it.
 */
export class Secrets {
  private readonly envFile: CachedFile<ReturnType<typeof readEnvFile>>;
  private readonly inlineFile: CachedFile<Map<string, string>>;
  private programValues = new Map<string, string>();

  constructor(
    readonly home: Home,
    readonly environment: NodeJS.ProcessEnv = process.env,
  ) {
    this.envFile = new CachedFile(home.path("secrets.env"), readEnvFile);
    this.inlineFile = new CachedFile(home.path("inline-values.json"), (path) => {
      const bytes = readIfPresent(path);
      const pairs = bytes ? parseStored(bytes) : [];
      if (Array.isArray(pairs)) return new Map(pairs as [string, string][]);
      throw damagedFileError(path, "Delete it and make any change to a rules file, which writes it again.");
    });
  }

  resolve(ref: SecretRef): string | undefined {
    if (ref.startsWith("inline:")) return this.programValues.get(ref) ?? this.inlineFile.read().get(ref);
    const name = secretRefName(ref);
    const inEnvironment = Object.hasOwn(this.environment, name) && this.environment[name];
    return inEnvironment || this.envFile.read().values.get(name) || undefined;
  }

  /** Returns the secrets as a process with another environment would resolve them. */
  withEnvironment(environment: NodeJS.ProcessEnv): Secrets {
    const other = new Secrets(this.home, environment);
    other.setProgramValues(this.programValues);
    return other;
  }

  isInFile(name: string): boolean {
    return Boolean(this.envFile.read().values.get(name));
  }

  /** Returns the values of the variables whose names suggest a secret. The others are ordinary settings. */
  valuesToMask(variables: [name: string, ref: SecretRef][]): string[] {
    const secret = variables.filter(([name, ref]) => isSecretName(name) || isSecretName(secretRefName(ref)));
    return secret.flatMap(([, ref]) => this.resolve(ref) ?? []);
  }

  /** Stores the values that are written straight into rules files, so that other processes can resolve them. */
  saveInlineValues(values: Map<string, string>): void {
    if (values.size > 0 || this.inlineFile.read().size > 0) {
      writeAtomically(this.inlineFile.path, JSON.stringify([...values]));
    }
  }

  /** Keeps, in memory only, the values that are written straight into a program's rules. */
  setProgramValues(values: Map<string, string>): void {
    this.programValues = values;
  }

  problems(): RulesProblem[] {
    return this.envFile.read().problems.map((problem) => ({ file: this.envFile.path, ...problem }));
  }
}

/** Returns the last part of a reference, such as NAME in `env:NAME`. */
export function secretRefName(ref: SecretRef): string {
  return ref.slice(ref.lastIndexOf(":") + 1);
}

/** A parsed file that is read again when it has changed, so that an edit takes effect without a restart. */
class CachedFile<Content> {
  private cache?: { stamp: string; content: Content };

  constructor(
    readonly path: string,
    private readonly load: (path: string) => Content,
  ) {}

  read(): Content {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (this.cache?.stamp !== stamp) this.cache = { stamp, content: this.load(this.path) };
    return this.cache.content;
  }
}

/**
 * Returns the variables and problems of secrets.env. A problem never quotes its line, which may hold a secret. No library
 * will do: Node's `parseEnv`, dotenv and dotenvx cut `abc#def` at the #, envfile drops quotes inside a value, and none
 * of them reports a line that it cannot read.
 */
function readEnvFile(path: string) {
  const values = new Map<string, string>();
  const problems: Omit<RulesProblem, "file">[] = [];
  let lines: string[] = [];
  try {
    const bytes = readIfPresent(path);
    if (bytes && bytes.length > MAX_ENV_FILE_BYTES) throw new Error("the file is larger than 1 MB, and is ignored");
    lines = bytes ? decodeText(bytes).split("\n") : [];
  } catch (error) {
    const code = codeOf(error);
    const unread = `it cannot be read (${code}), and is ignored. It must be a file that this user may read`;
    problems.push({ message: code ? unread : messageOf(error) });
  }
  for (const [index, line] of lines.map((raw) => raw.trim()).entries()) {
    if (line === "" || line.startsWith("#")) continue;
    const [, name, written = ""] = ASSIGNMENT.exec(line) ?? [];
    const value = unquote(written);
    if (name !== undefined && value !== undefined) values.set(name, value);
    else if (problems.length < MAX_PROBLEMS) problems.push({ line: index + 1, message: IGNORED_LINE });
  }
  return { values, problems };
}

function unquote(written: string): string | undefined {
  if (!/^\s*["'“‘]/.test(written)) return written.replace(/\s#.*/, "").trim();
  const [, double, single] = QUOTED.exec(written) ?? [];
  return single ?? double?.replaceAll(/\\([n"\\$])/g, (_, escaped: string) => (escaped === "n" ? "\n" : escaped));
}
