import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { createMask } from "../text/mask.js";
import type { Git } from "./git.js";

const MOST_FINDINGS = 20;
/** The agent writes the files, so a comment in them must not turn the scan off. */
const RULES = rules
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => ({ id: rule.meta.id, rule }));

/**
 * Where the commits, or the words that go with them, seem to hold a secret. It never gives the secret itself. Each
 * commit counts, since one that a later commit takes back would be pushed all the same.
 */
export async function findSecrets(
  git: Git,
  commits: string[],
  known: string[],
  description: string,
): Promise<string[]> {
  const options = [
    "--format=",
    "--cc",
    "--unified=0",
    "--text",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-prefix",
    "--no-show-signature",
  ];
  const texts = addedByFile(git.run("-c", "core.quotePath=false", "log", "--patch", ...options, ...commits));
  texts.set("a commit message", git.run("log", "--format=%B", ...commits));
  texts.set("the summary", description);

  const mask = createMask(known);
  const findings = new Set<string>();
  for (const [place, content] of texts) {
    if (mask(content) !== content) findings.add(`${mask(place)}: one of your own secrets`);
    const source = { content, filePath: place, contentType: "text" as const };
    const { messages } = await lintSource({ source, options: { config: { rules: RULES }, noPhysicFilePath: true } });
    for (const { messageId } of messages) findings.add(`${mask(place)}: ${messageId}`);
  }
  return [...findings].slice(0, MOST_FINDINGS);
}

function addedByFile(patch: string): Map<string, string> {
  const added = new Map<string, string>();
  for (const section of patch.split(/^diff --(?:git|cc) /m)) {
    const [header = "", ...hunks] = section.split(/^@@.*\n/m);
    const file = /^\+\+\+ (.*?)\t?$/m.exec(header)?.[1] ?? "a file";
    // A merge has one column for each parent, and adds only what neither has.
    const mark = /^@@@/m.test(section) ? "++" : "+";
    const lines = hunks
      .flatMap((hunk) => hunk.split("\n"))
      .flatMap((line) => (line.startsWith(mark) ? `${line.slice(mark.length)}\n` : []));
    if (lines.length > 0) added.set(file, (added.get(file) ?? "") + lines.join(""));
  }
  return added;
}
