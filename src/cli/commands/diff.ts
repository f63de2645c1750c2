import { formatCount, plural } from "../../text/phrases.js";
import type { TaskDiff } from "../../views/task-diff.js";
import { describeNotLive } from "../../wording/conversation.js";
import { sentences } from "../../wording/sentences.js";
import type { Cli } from "../cli.js";
import { dim, styled, type Style } from "../terminal.js";

const LINE_STYLES: [RegExp, Style][] = [
  [/^diff --git /, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
];

const WHY_MISSING = {
  pruned: "has been pruned",
  unrecorded: "was not recorded, because its latest round was cut off. That round may have changed files",
};

export async function diff(cli: Cli, id: string, { stat }: { stat?: boolean }): Promise<number> {
  const hub = await cli.openToRead();
  const found = await hub.liveDiff(id);
  const { task, patch, missing, truncated, running, fileCount, liveError } = found;
  if (cli.json) cli.out.json(stat ? { ...found, patch: undefined } : found);
  else if (stat) showStat(cli, found);
  else if (patch) showPatch(cli, patch);

  // Notes go to standard error, so that standard output holds only the patch.
  if (running && !found.live) cli.warn(`${task} is running. ${describeNotLive(liveError)}`);
  else if (fileCount === 0 && !missing && !cli.json)
    cli.err.line(`${task} has changed no files${running ? " so far" : ""}.`);
  if (!missing && !truncated) return 0;
  const [{ branch, changes, worker } = {}] = hub.why(task).tasks;
  const start = changes?.start.commit?.slice(0, 12);
  const rest = sentences(
    missing !== "unrecorded" && `It has ${plural(fileCount, "file")}.`,
    !running && liveError && `Its work could not be read: ${liveError}`,
    (worker || running) && branch && start && `To see all its commits: git diff ${start} ${branch}`,
  );
  if (missing) cli.err.error(sentences(`The diff of ${task} ${WHY_MISSING[missing]}.`, rest));
  else
    cli.warn(sentences(`Only the start of this large diff is shown${running ? " while its round runs" : ""}.`, rest));
  return missing ? 1 : 0;
}

/** Prints a patch. A terminal gets colours and escaped control characters, and a file or pipe gets the exact text. */
function showPatch({ out }: Cli, patch: string): void {
  if (!process.stdout.isTTY) return void process.stdout.write(patch);
  out.buffered(() => {
    for (const line of patch.slice(0, -1).split("\n"))
      out.line(styled(LINE_STYLES.find(([pattern]) => pattern.test(line))?.[1], line));
  });
}

function showStat({ out }: Cli, { files, fileCount }: TaskDiff): void {
  if (fileCount === 0) return;
  out.table(
    files.map(({ path, added, removed }) =>
      added === undefined
        ? [path, dim("?"), dim("?")]
        : [path, styled("green", `+${added}`), styled("red", `-${removed}`)],
    ),
  );
  if (fileCount > files.length) out.line(dim(`and ${formatCount(fileCount - files.length)} more`));
  const sum = (key: "added" | "removed") => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const isCounted = fileCount === files.length && files.every(({ added }) => added !== undefined);
  out.line(`${plural(fileCount, "file")} changed`, isCounted && `, +${sum("added")} -${sum("removed")}`);
}
