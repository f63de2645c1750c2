import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFile } from "../../system/files.js";

/** The commands that set up and test a project. Both run in the job's directory. */
export interface ProjectCommands {
  setup?: string;
  test?: string;
}

/** A project file's text, or nothing if there is no such file. */
export function readProjectFile(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  return isFile(path) ? new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n") : undefined;
}

/** The directory and the folders above it, up to the top of its repository. Outside a repository, only itself. */
export function foldersUpFrom(directory: string): string[] {
  const folders = [directory];
  for (let folder = directory; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [directory];
    folders.push(dirname(folder));
  }
  return folders;
}
