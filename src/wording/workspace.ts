import type { ChangedTests } from "../core/verification/rows.js";
import type { TaskChanges, WorkspaceConcern, WorkspaceNotice } from "../core/rounds/workspace.js";
import { formatBytes, formatCount, formatList, plural } from "../text/phrases.js";
import { lines, capitalize, sentences, match, type CardText, type Wordings } from "./sentences.js";

const MAX_FILES_NAMED = 20;

const named = (files: string[], count?: number) => formatList(files, MAX_FILES_NAMED, count);

export function describeConcern(concern: WorkspaceConcern & { task: string }): CardText {
  return match(concern, "about", {
    "branch-changed": (concern) => {
      const [from, to] = [describeHead(concern.from), describeHead(concern.to)];
      return {
        title: `${concern.task} was working on ${from}, and ${to} is checked out now`,
        text: `Continue goes on with ${to} in ${concern.directory}. To go on with ${from}, check it out first. Stop ends the task.`,
      };
    },
    "too-large": ({ directory, bytes, files }) => ({
      title: `${directory} is too large to save before each round`,
      text: sentences(
        `More than ${formatBytes(bytes)} or ${formatCount(files)} files of it would have to be copied.`,
        "Continue lets agents work there from now on. In a repository the smallest files are still saved, and outside",
        "one nothing is. What is not saved cannot be undone, and changes to tests in it go unnoticed.",
        'Or ignore the large files in git, or give the rule a smaller "cwd" or a clone. Stop ends the tasks that wait.',
      ),
    }),
    "disk-full": (concern) => ({
      title: `The disk was full when a round of ${concern.task} ended`,
      text: sentences(
        `Its scratch files, and all that git ignores in its clone ${concern.path}, were removed to make room.`,
        "Its work is kept. Free some space, and continue to set the clone up again, or stop the task.",
      ),
    }),
  });
}

export function workspaceNotices(task = "its task"): Wordings<WorkspaceNotice, "about", CardText> {
  const undo = `\`autoloop undo ${task}\` puts back all that changed during its rounds, once it has ended.`;
  return {
    "others-work-changed": ({ files, count }) => ({
      title: `Uncommitted work that was not ${task}'s changed during its round`,
      text: lines(`It was overwritten, staged, committed or stashed in: ${named(files, count)}.`, undo),
    }),
    "ignored-staged": ({ files, count }) => ({
      title: `Files that git ignored were staged or committed during a round of ${task}`,
      text: lines(`Check them for secrets before you push: ${named(files, count)}.`, undo),
    }),
    "stash-dropped": ({ entries }) => ({
      title: `A stash that was not ${task}'s was popped or dropped during its round`,
      text: lines(...entries, undo),
    }),
    "repository-lost": ({ path, kept }) => ({
      title: `git can no longer open ${path} after a round of ${task}`,
      text: lines(
        "The repository was moved, removed or damaged.",
        kept && `What the task committed there is kept in this git folder: ${kept}`,
        undo,
      ),
    }),
    "hooks-changed": ({ files, count }) => ({
      title: `Git hooks changed during a round of ${task}`,
      text: lines(`Read these before you next use git there: ${named(files, count)}.`, undo),
    }),
    "hooks-kept-out": ({ files }) => ({
      title: `${task} tried to change git hooks`,
      text: sentences(
        `Your own git would run them outside the sandbox, so these files are as they were: ${named(files)}.`,
        "If the task has committed its versions, `git diff` shows them.",
      ),
    }),
    "repositories-disarmed": ({ paths }) => ({
      title: `A repository that your git must not trust appeared during a round of ${task}`,
      text: `".untrusted" was added to the names of its hooks, its settings or its pointer to a git folder, in: ${named(paths)}.`,
    }),
    "commits-diverted": ({ branches }) => ({
      title: `The commits of ${task} are on ${named(branches)}`,
      text: "Their own branch was moved, or checked out elsewhere, during the round. That branch was left as it is.",
    }),
    "commits-refused": ({ error, path }) => ({
      title: `The commits of ${task} could not be brought to your repository`,
      text: lines(capitalize(error), `Its files are in place, and its git folder is kept: ${path}`),
    }),
    "git-wrecked": ({ isRealOneSafe, error }) => ({
      title: `${task} left git unable to read ${isRealOneSafe ? "its own commits" : "your repository"}`,
      text: lines(
        capitalize(error),
        isRealOneSafe && "Your repository is as it was. The task's files are in place, uncommitted.",
      ),
    }),
  };
}

/** Says in a few words why a task that passed its verify command still does not count as verified. */
export function whyUnverified({ areOffBranch }: ChangedTests): string {
  return areOffBranch ? "it needs files that its branch lacks" : "it changed the tests";
}

export function describeChangedTests(tests: ChangedTests): string {
  return lines(explainUnverified(tests), tests.finding, tests.diff && `\n${tests.diff}`);
}

/** Explains why a passed verify does not count, and names the files. `describeChangedTests` adds output and diff. */
export function explainUnverified({ files, count, areOffBranch }: ChangedTests): string {
  return areOffBranch
    ? `Verify passes only with ${named(files, count)}, which the task made and git ignores or cannot commit.`
    : `Verify passes only with the task's own changes to ${named(files, count)}. That is right if the behaviour was meant to change, so read them.`;
}

export function describeLeftFiles(files: string[], task = "its task"): string {
  return `It left uncommitted changes in ${named(files)}. \`autoloop undo ${task}\` takes them back.`;
}

/** Sums up a task's changes: `From 1a2b3c4d on main, it changed 2 files: a.txt, b.txt (added)`. */
export function describeChanges({ start, count, files }: TaskChanges): string {
  const origin = start.commit && `From ${start.commit.slice(0, 8)}${start.branch ? ` on ${start.branch}` : ""}, it`;
  const names = files.map(({ path, change }) => (change === "changed" ? path : `${path} (${change})`));
  return `${origin ?? "It"} changed ${count === 0 ? "no file" : `${plural(count, "file")}: ${named(names, count)}`}`;
}

export function describeKeptFiles(files: string[]): string {
  return `The files that it names are kept: ${named(files)}`;
}

function describeHead(head: string): string {
  return head.startsWith("refs/heads/") ? head.slice("refs/heads/".length) : `the commit ${head.slice(0, 8)}`;
}

/** Says where a task's clone holds work that is on no branch, and how to get that work committed. */
export function describeUnsavedWork(task: string, clone: string): string {
  return `Work that is not on its branch is in ${clone}. To have it committed: autoloop say ${task} "Commit your work"`;
}
