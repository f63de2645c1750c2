import { join } from "node:path";
import { execaSync } from "execa";
import { fakeGitHub, TOKEN } from "./github.js";

/** The fake GitHub, with pull requests whose heads are the branches of a real bare repository: the project's origin. */
export async function withPullRequests(world) {
  const github = await fakeGitHub();
  const bare = join(world.root, "acme/app.git");
  world.git("init", "--quiet", "--bare", bare);
  world.git("remote", "add", "origin", bare);
  world.git("push", "--quiet", "origin", "main");
  const git = (...args) => execaSync("git", args, { cwd: bare, env: world.env, extendEnv: false }).stdout;

  const forge = { statuses: {}, runs: {}, reviews: [], merges: [], refusal: undefined, losesReply: undefined };
  const headOf = (pull) => git("rev-parse", pull.head.ref);
  const shown = (pull) => ({
    ...pull,
    head: { ...pull.head, sha: headOf(pull) },
    merge_commit_sha: pull.merged ? "feedface".repeat(5) : "0".repeat(40),
    changed_files: 1,
    additions: 2,
    deletions: 0,
  });
  const reply = (what, answer) => (forge.losesReply === what ? ((forge.losesReply = undefined), [502, {}]) : answer);
  const routes = [
    ["GET", /^\/pulls\/(\d+)$/, (repo, _, number) => [200, shown(repo.pull(number))]],
    [
      "GET",
      /^\/commits\/(\w+)\/status$/,
      (_, __, sha) => [200, { state: "pending", statuses: forge.statuses[sha] ?? [] }],
    ],
    ["GET", /^\/commits\/(\w+)\/check-runs$/, (_, __, sha) => [200, { check_runs: forge.runs[sha] ?? [] }]],
    ["GET", /^\/pulls\/\d+\/reviews$/, () => [200, forge.reviews]],
    ["GET", /^\/pulls\/\d+\/comments$/, (repo) => [200, repo.reviewComments]],
    ["GET", /^\/issues\/\d+\/comments$/, (repo) => [200, repo.comments]],
    [
      "POST",
      /^\/pulls$/,
      (repo, { text }) => {
        const { head: branch, base, title, body } = JSON.parse(text);
        if (base !== "main" || repo.issues.some(({ number }) => repo.pull(number)?.head.ref === branch))
          return [422, { message: "Validation Failed" }];
        return reply("open", [201, shown(repo.pull(repo.openPull({ branch, title, body }).number))]);
      },
    ],
    [
      "PUT",
      /^\/pulls\/(\d+)\/merge$/,
      (repo, { text }, number) => {
        forge.merges.push(JSON.parse(text));
        if (forge.refusal) return [405, { message: forge.refusal }];
        if (JSON.parse(text).sha !== headOf(repo.pull(number))) return [409, { message: "Head branch was modified" }];
        repo.merge(repo.issue(number));
        return reply("merge", [200, { merged: true }]);
      },
    ],
  ];
  github.routes.unshift(...routes);
  const pull = () => github.app.issues.findLast((issue) => issue.pull_request);
  const head = () => headOf(github.app.pull(pull().number));
  return Object.assign(forge, {
    github,
    git,
    pull,
    head,
    deliver: { forge: "github", token: TOKEN, apiUrl: github.url },
    check: (conclusion, rest = {}) =>
      (forge.runs[head()] = [{ name: "ci", status: conclusion ? "completed" : "queued", conclusion, ...rest }]),
    /** Somebody else adds a commit to the pull request. */
    addCommit() {
      const commit = git("commit-tree", "-p", head(), "-m", "Theirs", `${head()}^{tree}`);
      git("update-ref", `refs/heads/${github.app.pull(pull().number).head.ref}`, commit);
      return commit;
    },
  });
}
