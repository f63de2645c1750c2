import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { isFile } from "../system/files.js";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills", ".codex/skills"];

/** A skill's SKILL.md: at the given path, or by name in the project and then among the user's own. */
export function findSkill(skill: string, cwd: string): string | undefined {
  const places = isAbsolute(skill)
    ? [skill]
    : [cwd, homedir()].flatMap((root) => SKILL_FOLDERS.map((folder) => join(root, folder, skill)));
  return places.flatMap((place) => [place, join(place, "SKILL.md")]).find(isFile);
}
