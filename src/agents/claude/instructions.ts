// Gives Claude the instructions that plain `claude -p` would load in the rule's directory, and nothing that runs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { foldersDownTo, isFile, isReadable, isWithin, realDirectory, realPath } from "../../system/files.js";
import { expandPath, makeFolder } from "../../system/home.js";
import type { AgentRound } from "../agent.js";
import { userPaths } from "./login.js";

/** The longest chain of imports that Claude itself follows. */
const MAX_IMPORT_HOPS = 5;

/** The copied instructions load last, which would otherwise make them outrank the project's own. */
const PREFACE = "Where the instructions below differ from the project's own, the project's own count.\n";

/**
 * Returns the options, variables and settings that make Claude load instructions but no project settings. Claude gets
 * an empty stand-in folder as its settings root, and finds skills, commands and agents through `--add-dir`.
 * Instructions from outside the workspace, which the sandbox hides, are copied into the stand-in.
 */
export function prepareInstructions(round: AgentRound, loadsSkills: boolean) {
  const standIn = join(round.roundFolder, "claude-project");
  const outside = instructionsOutside(round);
  const rules = makeFolder(join(standIn, ".claude", "rules"));
  const copies = [...outside].map(([file, text]) => `# From ${file}\n\n${text}\n`);
  if (copies.length > 0) writeFileSync(join(rules, "outside.md"), [PREFACE, ...copies].join("\n"));

  const roots = foldersDownTo(round.cwd).filter((folder) => loadsSkills && isWithin(folder, round.root));
  return {
    options: ["--setting-sources", "project,local", "--project-config-root", standIn, "--add-dir", standIn, ...roots],
    env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1" },
    // Without a sandbox, Claude would also load the copies' originals. Its bundled skills only concern its terminal.
    settings: { claudeMdExcludes: [...outside.keys()], disableBundledSkills: true },
  };
}

/** Lists the folders between `cwd` and `file` that have skills of their own. */
export function skillRootsAbove(file: string, cwd: string): string[] {
  return foldersDownTo(dirname(file))
    .filter((folder) => folder !== cwd && isWithin(folder, cwd))
    .filter((folder) => !relative(cwd, folder).split(sep).includes("node_modules"))
    .filter((folder) => realDirectory(join(folder, ".claude", "skills")));
}

/** Reads the user's own instructions, those above the workspace, and those that a clone lacks. Keyed by path. */
function instructionsOutside(round: AgentRound): Map<string, string> {
  const texts = new Map<string, string>();
  // The files are read outside the sandbox, so a link or an import must not lead to anything but instructions.
  const add = (file: string, bounds: string[], hops: number): void => {
    const real = realPath(file);
    const isAllowed = real.endsWith(".md") && bounds.some((folder) => isWithin(real, folder));
    if (texts.has(file) || !isAllowed || !isFile(real) || !isReadable(real)) return;
    const text = readFileSync(real, "utf8");
    texts.set(file, text);
    if (hops === MAX_IMPORT_HOPS || round.canWrite(real)) return;
    const importBounds = bounds.includes(sep) ? bounds : [round.directory];
    for (const path of importsIn(text)) add(expandPath(path, dirname(real)), importBounds, hops + 1);
  };

  const usersFolder = userPaths(round.env).folder;
  for (const file of [join(usersFolder, "CLAUDE.md"), ...rulesIn(usersFolder, sep)]) add(file, [sep], 0);
  for (const folder of foldersDownTo(round.directory).filter((each) => !isWithin(each, round.root))) {
    const named = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"].map((name) => join(folder, name));
    for (const file of [...named, ...rulesIn(join(folder, ".claude"), folder)]) {
      const counterpart = join(round.cwd, relative(round.directory, file));
      const isInWorkspace = isWithin(counterpart, round.root) && isFile(counterpart);
      if (!isInWorkspace) add(file, [folder], 0);
    }
  }
  return texts;
}

/** Lists the files under `claudeFolder/rules`. Returns none if a link leads that folder out of `bound`. */
function rulesIn(claudeFolder: string, bound: string): string[] {
  const folder = join(claudeFolder, "rules");
  const real = realDirectory(folder);
  if (!real || !isWithin(real, bound) || !isReadable(real)) return [];
  return readdirSync(folder, { withFileTypes: true, recursive: true })
    .map((entry) => join(entry.parentPath, entry.name))
    .toSorted();
}

/** Returns the paths of a text's `@path` imports. One inside a code block or a code span does not count. */
function importsIn(text: string): string[] {
  const prose = text.replaceAll(/```[^]*?```|`[^`\n]*`/g, "");
  return Array.from(prose.matchAll(/(?<=^|\s)@((?:\\ |\S)+)/g), ([, path = ""]) => path.replaceAll("\\ ", " "));
}
