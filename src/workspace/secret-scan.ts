import type { Readable } from "node:stream";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Git } from "../git/git.js";
import { withNetwork } from "../git/repository.js";
import { createMask } from "../text/mask.js";

// secretlint's profiler keeps every mark of every scan and searches them all, which a long-lived process cannot afford.
secretLintProfiler.mark = () => {};

const MAX_FINDINGS = 20;
/** The scan needs context, because a private key can be added between BEGIN and END lines that were already there. */
const CONTEXT_LINES = 100;
/** Options that make `git log` print only the patch, as plain text, whatever the user's settings say. */
const PLAIN_PATCH = `--format= --cc --text --no-ext-diff --no-textconv --no-color --no-prefix --submodule=short
  --no-show-signature`.split(/\s+/);
const MAX_REDACTED = 300_000;
/** secretlint's rules, less the one that lets a comment turn the scan off: the agent could write such a comment. */
const RULES = rules
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => ({ id: rule.meta.id, rule }));

const MAX_CHUNK_LENGTH = 1_000_000;
/** How many characters neighbouring chunks of one file share, so that a cut cannot split a secret in two. */
const OVERLAP = 20_000;

/** Part of a changed file's new content, for the secret scan. */
interface PatchChunk {
  location: string;
  content: string;
  /** The ranges of `content` that the patch adds, as start and end offsets. */
  added: [number, number][];
}

/**
 * Lists where the commits, their messages or `description` seem to hold a secret, without quoting the secret. Every
 * commit is scanned, because a secret that a later commit removes would still be pushed.
 */
export async function findSecrets(git: Git, commits: string[], known: string[], description: string) {
  const mask = createMask(known);
  const findings = new Set<string>();
  const search = async ({ location, content, added }: PatchChunk) => {
    const own = added.map(([from, to]) => content.slice(from, to)).join("");
    if (mask(own) !== own) findings.add(`${mask(location)}: one of your own secrets`);
    for (const { messageId, range } of await lint(content, location)) {
      if (added.some(([from, to]) => from < range[1] && range[0] < to)) findings.add(`${mask(location)}: ${messageId}`);
    }
  };
  const searchAll = (location: string, content: string) => search({ location, content, added: [[0, content.length]] });
  // The network is needed because a partial clone fetches the old side of a change on demand.
  await withNetwork(git, Infinity)
    .with({ settings: ["core.quotePath=false"] })
    .read(["log", "--patch", `--unified=${CONTEXT_LINES}`, ...PLAIN_PATCH, ...commits], async (patch) => {
      for await (const chunk of patchChunks(patch)) if (findings.size < MAX_FINDINGS) await search(chunk);
    });
  await searchAll("a commit message", await git.run("log", "--format=%B", "--no-show-signature", ...commits));
  await searchAll("the summary", description);
  return [...findings].slice(0, MAX_FINDINGS);
}

/** Masks whatever looks like a secret in JSON data. A secret found in one string is masked in all the strings. */
export async function redactSecrets<Value>(value: Value, texts = textsIn(value)): Promise<Value> {
  const found: string[] = [];
  for (const text of texts) {
    const start = text.slice(0, MAX_REDACTED);
    for (const { range } of await lint(start, "text")) found.push(start.slice(...range));
  }
  return createMask(found)(value);
}

/** Like `redactSecrets`, with one scan for all the strings. It is for data of bounded size with many short strings. */
export function redactTogether<Value>(value: Value): Promise<Value> {
  return redactSecrets(value, [textsIn(value).join("\n")]);
}

/** Like `redactSecrets`, for one text of any length. All of it is scanned, in parts that overlap. */
export function redactLongText(text: string): Promise<string> {
  const step = MAX_REDACTED - OVERLAP;
  const starts = Array.from({ length: Math.ceil(text.length / step) }, (_, index) => index * step);
  return redactSecrets(
    text,
    starts.map((start) => text.slice(start, start + MAX_REDACTED)),
  );
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

async function lint(content: string, filePath: string) {
  const options = { config: { rules: RULES }, noPhysicFilePath: true };
  return (await lintSource({ source: { content, filePath, contentType: "text" }, options })).messages;
}

/** Parses the output of `git log --patch --no-prefix` into chunks of bounded size. */
async function* patchChunks(patch: Readable): AsyncGenerator<PatchChunk, void, void> {
  let chunk: PatchChunk = { location: "a file", content: "", added: [] };
  /** The prefix of an added line: one `+` for each parent of the commit. Undefined while in a file's header. */
  let mark: string | undefined;
  let kind: "added" | "same" | "skipped" = "skipped";
  for await (const { text, isLineStart } of partsOfLines(patch)) {
    let content = text;
    if (isLineStart) {
      kind = "skipped";
      if (/^diff --(git|cc) /.test(text)) {
        if (chunk.added.length > 0) yield chunk;
        [chunk, mark] = [{ location: "a file", content: "", added: [] }, undefined];
      } else if (text.startsWith("@@")) mark = "+".repeat((/^@+/.exec(text)?.[0].length ?? 2) - 1);
      else if (mark === undefined) chunk.location = /^\+\+\+ (.*?)\t?\n/.exec(text)?.[1] ?? chunk.location;
      else if (!/[-\\]/.test(text.slice(0, mark.length)))
        [kind, content] = [text.startsWith(mark) ? "added" : "same", text.slice(mark.length)];
    }
    if (kind === "skipped") continue;
    append(chunk, content, kind === "added");
    if (chunk.content.length < MAX_CHUNK_LENGTH) continue;
    if (chunk.added.length > 0) yield chunk;
    chunk = overlapOf(chunk);
  }
  if (chunk.added.length > 0) yield chunk;
}

function append(chunk: PatchChunk, content: string, isAdded: boolean): void {
  const [from, last] = [chunk.content.length, chunk.added.at(-1)];
  chunk.content += content;
  if (isAdded && last?.[1] === from) last[1] = chunk.content.length;
  else if (isAdded) chunk.added.push([from, chunk.content.length]);
}

function overlapOf({ location, content, added }: PatchChunk): PatchChunk {
  const start = content.length - OVERLAP;
  const shifted = added.map(([from, to]): [number, number] => [Math.max(from - start, 0), to - start]);
  return { location, content: content.slice(start), added: shifted.filter(([, to]) => to > 0) };
}

/** Yields a stream's lines with their line breaks. A very long line is yielded in several parts. */
async function* partsOfLines(stream: Readable) {
  let [rest, isLineStart] = ["", true];
  for await (const data of stream.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = (rest + data).split(/(?<=\n)/);
    const last = lines.at(-1) ?? "";
    rest = last.endsWith("\n") || last.length > OVERLAP ? "" : (lines.pop() ?? "");
    for (const text of lines) {
      yield { text, isLineStart };
      isLineStart = text.endsWith("\n");
    }
  }
  if (rest !== "") yield { text: rest, isLineStart };
}
