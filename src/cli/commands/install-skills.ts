import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { planCopy, type CopyPlan } from "../../system/copies.js";
import { realPath } from "../../system/files.js";
import { expandPath } from "../../system/home.js";
import { packageFile } from "../../system/package.js";
import { AutoloopError } from "../../text/errors.js";
import { repositoryOf } from "../../workspace/git.js";
import type { Session } from "../session.js";
import { dim, styled } from "../terminal.js";

const SKILL = "autoloop";

interface Options {
  user?: boolean;
  target?: string;
  force?: boolean;
}

export async function installSkills({ out, json }: Session, options: Options): Promise<number> {
  // One folder of skills is often a link to the other.
  const folders = new Map(skillFolders(options).map((parent) => [realPath(join(parent, SKILL)), join(parent, SKILL)]));
  const plans = [...folders.values()].map((folder) => planCopy(packageFile(`skills/${SKILL}`), folder));
  const conflicts = plans.filter((plan) => plan.conflicts.length > 0).map(describeConflict);
  if (conflicts.length > 0 && !options.force) {
    const fix = "Nothing was changed. Move what you want to keep, and add --force to overwrite the rest.";
    throw new AutoloopError("refused", [...conflicts, fix].join("\n"));
  }
  for (const plan of plans) plan.apply();

  const skills = plans.map(({ folder, isNew, write, remove, conflicts: overwritten }) => ({
    path: folder,
    state: write.length + remove.length === 0 ? "up to date" : isNew ? "installed" : "updated",
    written: write,
    removed: remove,
    overwritten,
  }));
  if (json) {
    out.json({ skills });
    return 0;
  }
  for (const { path, state, overwritten } of skills)
    out.line(
      styled("green", "✓"),
      ` ${path}: ${state}`,
      overwritten[0] && dim(`, replacing ${overwritten.join(", ")}`),
    );
  if (skills.some(({ state }) => state === "installed"))
    out.line(
      dim(
        'In a new session, ask your agent: "With autoloop, fix the tests every morning, and ask me before you push."',
      ),
    );
  return 0;
}

/** Where Claude Code looks, and where Codex does. Neither reads the other's. */
function skillFolders({ user, target }: Options): string[] {
  if (target === "") throw new AutoloopError("usage", "--target is empty. Name a folder of skills, or leave it out.");
  if (target !== undefined) return [expandPath(target, process.cwd())];
  const root = user ? homedir() : (repositoryOf(process.cwd()) ?? process.cwd());
  const claude = (user && process.env.CLAUDE_CONFIG_DIR) || join(root, ".claude");
  return [resolve(claude, "skills"), join(root, ".agents/skills")];
}

function describeConflict({ folder, isNew, conflicts }: CopyPlan): string {
  return isNew
    ? `${folder} holds a skill that autoloop did not install.`
    : `${folder} has been edited: ${conflicts.join(", ")}.`;
}
