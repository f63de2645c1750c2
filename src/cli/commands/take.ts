import { formatList, plural } from "../../text/phrases.js";
import { describeUnsavedWork } from "../../wording/workspace.js";
import type { Cli } from "../cli.js";
import { dim, styled } from "../terminal.js";

const MAX_FILES_SHOWN = 30;

export async function take(cli: Cli, id: string): Promise<void> {
  const { out } = cli;
  const taken = await (await cli.openToChange("record")).take(id);
  if (cli.json) return out.json(taken);
  const { task, how, into, directory, commits, files, submodules, unsaved } = taken;
  const amount = `${plural(commits, "commit")}, ${plural(files.length, "file")}`;
  const outcome =
    how === "already"
      ? `${into} already has the work of ${task}. Nothing was changed.`
      : `Took ${task} into ${into} in ${directory}: ${amount}.`;
  out.paragraph([styled("green", "✓"), " "], outcome);
  for (const file of files.slice(0, MAX_FILES_SHOWN)) out.line(dim(`  ${file}`));
  if (files.length > MAX_FILES_SHOWN) out.line(dim(`  and ${files.length - MAX_FILES_SHOWN} more`));
  if (submodules.length > 0)
    out.paragraph([], `Run \`git submodule update\` to check out ${formatList(submodules, MAX_FILES_SHOWN)}.`);
  if (unsaved) cli.warn(`Not all of ${task} was taken. ${describeUnsavedWork(task, unsaved)}`);
}
