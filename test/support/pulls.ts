import { join } from "node:path";
import { bareRepository } from "./forges/bare-repository.js";
import { fakeGitHubPulls } from "./forges/github-pulls.js";

/** Makes a real bare repository the project's origin. */
export function addOrigin(world) {
  const repository = bareRepository(join(world.root, "acme/app.git"));
  world.git("remote", "add", "origin", repository.path);
  world.git("push", "--quiet", "origin", "main");
  return repository;
}

/** The fake GitHub, with pull requests whose heads are the branches of the project's origin. */
export async function withPullRequests(world) {
  const repository = addOrigin(world);
  const forge = await fakeGitHubPulls(repository);
  const { git } = repository;
  const { app } = forge.github;
  const pull = () => app.issues.findLast((issue) => issue.pull_request);
  const head = () => forge.headOf(pull().number);
  return Object.assign(forge, {
    repository,
    git,
    pull,
    head,
    check: (conclusion, rest = {}) =>
      (forge.runs[head()] = [{ name: "ci", status: conclusion ? "completed" : "queued", conclusion, ...rest }]),
    /** Somebody else adds a commit to the pull request. */
    addCommit() {
      const commit = git("commit-tree", "-p", head(), "-m", "Theirs", `${head()}^{tree}`);
      git("update-ref", `refs/heads/${app.pull(pull().number).head.ref}`, commit);
      return commit;
    },
  });
}
