import { execaSync } from "execa";

const ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  ...Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, "Forge"],
      [`GIT_${role}_EMAIL`, "forge@example.test"],
    ]),
  ),
};

/** A new bare repository behind a fake forge, so that heads, conflicts and merges are git's own. */
export function bareRepository(path) {
  execaSync("git", ["init", "--quiet", "--bare", "--initial-branch=main", path], { env: ENV, extendEnv: false });
  const run = (args, options?) => execaSync("git", args, { cwd: path, env: ENV, extendEnv: false, ...options });
  const git = (...args) => run(args).stdout;
  const attempt = (...args) => run(args, { reject: false });
  const known = new Map();
  const repository = {
    path,
    git,
    tip: (branch): string | undefined =>
      attempt("rev-parse", "--quiet", "--verify", `refs/heads/${branch}`).stdout || undefined,

    /** Adds a commit that writes `files`. A new branch starts from `main`. */
    commit(branch, files) {
      const parent = repository.tip(branch) ?? repository.tip("main");
      const changes = Object.entries<string>(files).map(
        ([name, text]) => `M 644 inline ${name}\ndata ${text.length}\n${text}\n`,
      );
      const header = `commit refs/heads/${branch}\ncommitter Forge <forge@example.test> now\ndata 6\nChange\n`;
      const input = `${header}${parent ? `from ${parent}\n` : ""}${changes.join("")}`;
      run(["fast-import", "--quiet", "--date-format=now"], { input });
      return repository.tip(branch);
    },

    /** How a commit stands to the tip of `base`. */
    compare(head, base) {
      const tip = repository.tip(base);
      if (!known.has(head + tip)) {
        const { failed, stdout } = attempt("merge-tree", "--write-tree", tip, head);
        const isBehind = attempt("merge-base", "--is-ancestor", tip, head).failed;
        known.set(head + tip, { hasConflicts: failed, isBehind, tree: stdout, tip });
      }
      return known.get(head + tip);
    },

    squash(head, base) {
      const { tree, tip } = repository.compare(head, base);
      const commit = git("commit-tree", "-p", tip, "-m", "Squashed", tree);
      git("update-ref", `refs/heads/${base}`, commit);
      return commit;
    },

    /** Returns the tip of another repository's branch, whose commits this one then has too. */
    fetch(from, branch) {
      const tip = from.tip(branch);
      if (tip && from !== repository) git("fetch", "--quiet", from.path, branch);
      return tip;
    },

    fork(to) {
      const fork = bareRepository(to);
      fork.git("fetch", "--quiet", path, "main:main");
      return fork;
    },
  };
  return repository;
}
