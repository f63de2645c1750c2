import type { z } from "zod";
import { ruleSchema } from "../../config/schema.js";
import { GitError } from "../../git/git.js";
import { isWithin, realDirectory, realPath } from "../../system/files.js";
import { expandPath, type Home } from "../../system/home.js";
import { parseDuration, DURATION_HINT } from "../../text/duration.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted, suggest } from "../../text/phrases.js";
import { mustBe, validate, webUrl } from "../../text/schema.js";
import { hasCommit, originOf } from "./checkout.js";
import { FORGE_NAMES } from "./forges.js";

/** What a template's values are checked against: the home, and the names of its agents. */
export interface FieldContext {
  home: Home;
  agents: string[];
}

/** Turns typed text into the value for the rules. An error's message is printed after the field's key. */
type FieldParser = (typed: string, context: FieldContext) => string | Promise<string>;

export const KINDS = {
  text: (typed) => typed,
  agent: (typed, { agents }) =>
    agents.includes(typed) ? typed : refuse(`names no agent: ${quoted(typed)}. ${suggest(typed, agents)}`),
  directory,
  checkout,
  async checkoutWithOrigin(typed, context) {
    const path = await checkout(typed, context);
    if ((await originOf(path)) !== undefined) return path;
    return refuse(`names ${path}, which has no remote "origin" to push to. Add one with \`git remote add origin URL\``);
  },
  cron: (typed) => (parseWith(ruleSchema.shape.when.shape.cron, typed), typed),
  duration: (typed) => (parseDuration(typed) ? typed : refuse(mustBe(DURATION_HINT, typed))),
  count: (typed) => (/^[1-9]\d{0,3}$/.test(typed) ? typed : refuse(mustBe("a whole number from 1 to 9999", typed))),
  forge: (typed) => (FORGE_NAMES.includes(typed) ? typed : refuse(mustBe('"github", "gitea" or "gitlab"', typed))),
  repository: (typed) =>
    repositoryAt(typed) ??
    (/^\w[\w.-]*(\/(?!\.\.?(\/|$))[\w.-]+)+$/.test(typed) ? typed : refuse('must be a name such as "acme/app"')),
  mention: (typed) =>
    /^@?\w([\w.-]*\w)?$/.test(typed) ? typed.replace(/^@?/, "@") : refuse(mustBe('a name such as "@helper"', typed)),
  apiUrl: (typed) => parseWith(webUrl, typed),
  // The errors for a URL never show the value, which may contain a secret.
  url(typed) {
    const url = /^https?:\/\//i.test(typed) && URL.canParse(typed) ? new URL(typed) : undefined;
    if (!url) return refuse('must be an address such as "https://example.com/health"');
    return url.username || url.password ? refuse("must hold no password, because the log would keep it") : url.href;
  },
  secret: (typed) =>
    /^env:[A-Za-z_]\w*$/.test(typed)
      ? typed
      : refuse('must be "env:" and the name of a variable. The secret itself goes into secrets.env'),
} satisfies Record<string, FieldParser>;

export const KIND_NAMES = Object.keys(KINDS) as (keyof typeof KINDS)[];

/** Returns `acme/app` for a github.com address. Other hosts give `undefined`, as that name on GitHub is someone else's. */
export function repositoryAt(address: string): string | undefined {
  return /^(?:\w+:\/\/)?(?:[^@/]+@)?(?:ssh\.|www\.)?github\.com(?::\d+\/|[:/])([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/i.exec(
    address,
  )?.[1];
}

function directory(typed: string, { home }: FieldContext): string {
  const path = expandPath(typed);
  const real = realDirectory(path) ?? refuse(`names ${path}, which is not a directory. Make it, or name another`);
  return isWithin(real, home.root) ? refuse(`is in ${home.root}, which agents may not see. Name another`) : path;
}

async function checkout(typed: string, context: FieldContext): Promise<string> {
  const path = directory(typed, context);
  try {
    if (await hasCommit(realPath(path))) return path;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    refuse(`names ${path}, where ${error.message}`);
  }
  return refuse(`names ${path}, which is not in a git repository with a commit. This job works in a clone of one`);
}

function parseWith<Schema extends z.ZodType>(schema: Schema, typed: string): z.output<Schema> {
  const result = validate(schema, typed);
  return result.errors ? refuse(result.errors.map(({ message }) => message).join("; ")) : result.value;
}

function refuse(fault: string): never {
  throw new AutoloopError("usage", fault);
}
