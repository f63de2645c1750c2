import type { PullStep, PullStepResult } from "../../core/pulls/rows.js";
import type { Forge, ListedPull } from "../../forge/api.js";
import { createForge } from "../../forge/kinds.js";
import { deleteMergedBranch } from "../../forge/merging.js";
import { GitError } from "../../git/git.js";
import { writePushHooks } from "../../git/lfs.js";
import { usersGit } from "../../git/repository.js";
import { ServiceError } from "../../sources/source.js";
import { signTaskCommits } from "../../workspace/clone/signing.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import { findSecrets } from "../../workspace/secret-scan.js";
import type { OnProgress } from "../../workspace/task-workspace.js";
import type { ActionLaunch, PullStepPlan } from "../plan.js";
import { baseRemoteOf } from "./base.js";

/** How far a forge's clock may be behind ours. */
const SKEW_MS = 3_600_000;
const MAX_REPEATS = 20;

const lastingError = (message: string) => new ServiceError(message, { isLasting: true });

/** Pushes a commit and opens its pull request. It uses the user's repository, and never the clone. */
export async function publish(
  runtime: WorkspaceRuntime,
  { values, secrets }: ActionLaunch,
  plan: PullStepPlan,
  { commit, secrets: allowed, repeats: accepted = [] }: PullStep & { do: "publish" },
  { token, report }: { token: string; report: OnProgress },
): Promise<PullStepResult> {
  const { deliver, doubt, title, body } = plan;
  const { upstream, destination } = await remotesOf(runtime, plan, values);
  const repo = deliver.repo ?? (await upstream.repositoryName());
  if (!repo) throw lastingError(`the address of ${upstream.name} names no repository. Set "repo" under "deliver"`);
  const fork = destination === upstream ? undefined : await destination.repositoryName();
  if (destination !== upstream && (!fork || fork === repo))
    throw lastingError(`the address of ${destination.name} names no fork of ${repo}. Correct "fork" under "deliver"`);
  const forge = createForge(deliver, repo, token);

  // The workspace's key includes the task's creation time, so another home's task of the same id has another branch.
  const firstBranch = `autoloop/${runtime.spec.key}`;
  const isFollowUp = plan.pull?.mayBeFollowed && (await forge.read(plan.pull.number)).state !== "open";
  const pull = isFollowUp ? undefined : plan.pull;
  const branch = isFollowUp ? `${firstBranch}-${plan.pull?.number}` : (pull?.branch ?? firstBranch);
  if (pull && pull.fork !== fork)
    throw lastingError(`its pull request is from ${pull.fork ?? repo}. Put "fork" under "deliver" back as it was`);

  const { own, repeats = [] } = doubt && !pull ? await findEarlierPulls(forge, branch, doubt, fork) : {};
  // A person may have merged or closed the pull request while the agent worked. No second one is opened then.
  const number = (pull ?? own)?.number;
  const earlier = number === undefined ? undefined : await forge.read(number);
  const found = own && earlier && { repo, number: own.number, url: own.url, branch, fork, commit: earlier.head };
  if (earlier?.state === "closed") return { is: "closed", found };
  if (earlier?.state === "merged") {
    await deleteMergedBranch(forge, { branch, fork }, earlier.head, report);
    return { is: "merged", commit: earlier.mergeCommit ?? earlier.head, found };
  }
  if (!own && repeats.some((url) => !accepted.includes(url))) return { is: "repeats", urls: repeats };
  const start = runtime.metadata.value.clone?.base;
  if (start && !(await upstream.has(start)))
    throw lastingError(`the workspace's base has commits of yours that ${upstream.name} lacks. Push them first`);

  const range = [
    commit,
    "--not",
    `--remotes=${upstream.name}`,
    `--remotes=${destination.name}`,
    ...(start ? [start] : []),
  ];
  const users = usersGit(runtime.spec.directory, runtime.cancellation);
  const findings = allowed ? [] : await findSecrets(users, range, secrets, `${title}\n${body}`);
  if (findings.length > 0) return { is: "secrets", findings };

  report(`Pushing ${branch} to ${destination.name}`);
  const theirs = await runtime.withPrivateFolder((work) =>
    destination.push(branch, commit, pull?.pushed, writePushHooks(work)),
  );
  if (theirs) return { is: "behind", commit: theirs };
  const opened = await forge.open({ branch, fork, base: await upstream.baseBranch(), title, body });
  return { is: "published", ...opened, branch, fork };
}

/** Signs the task's commits up to the step's, as the user's git settings say. */
export async function sign(
  runtime: WorkspaceRuntime,
  { values }: ActionLaunch,
  plan: PullStepPlan,
): Promise<PullStepResult> {
  const { upstream, destination } = await remotesOf(runtime, plan, values);
  const base = [`refs/remotes/${upstream.name}/${await upstream.baseBranch()}`, runtime.metadata.clone.base];
  const pushed = [`--remotes=${upstream.name}`, `--remotes=${destination.name}`];
  const users = usersGit(runtime.spec.directory, runtime.cancellation);
  try {
    return { is: "signed", commit: await signTaskCommits(runtime, users, { commit: plan.step.commit, base, pushed }) };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const fix = `See that \`git commit -S\` works in ${users.cwd} without asking for a passphrase`;
    throw lastingError(`its commits could not be signed. ${fix}. ${error.message}`);
  }
}

/** The remote that has the base, and the remote to push to. They differ only for a fork. */
async function remotesOf(runtime: WorkspaceRuntime, { deliver }: PullStepPlan, values: ActionLaunch["values"]) {
  const upstream = await baseRemoteOf(runtime, deliver, values);
  const destination = deliver.fork === undefined ? upstream : await upstream.sibling(deliver.fork);
  if (destination) return { upstream, destination };
  const fix = `Add your fork there: git remote add ${deliver.fork} ADDRESS`;
  throw lastingError(`${runtime.spec.directory} has no remote "${deliver.fork}". ${fix}`);
}

/** Looks on the forge for pull requests that were opened during a gap in the log, as after a restore. */
async function findEarlierPulls(
  forge: Forge,
  branch: string,
  doubt: NonNullable<PullStepPlan["doubt"]>,
  fork?: string,
) {
  const { gaps, taskCreatedAt, closes } = doubt;
  const pulls = await forge.madeSince(Math.min(taskCreatedAt, ...gaps.map(({ from }) => from)) - SKEW_MS, fork);
  const isOfLostTask = (pull: ListedPull) => {
    // A branch's name ends with the time at which its task was created.
    const createdAt = parseInt(/^autoloop\/t\d+-(\w+)$/.exec(pull.branch)?.[1] ?? "", 36);
    return gaps.some(({ from, to }) => createdAt >= from && createdAt < to);
  };
  // Two pull requests that close no issue also match, because nothing shows that they are for different work.
  const isForSameIssue = ({ body }: ListedPull) =>
    [...body.matchAll(/^Closes (\S+#\d+)\s*$/gm)].at(-1)?.[1]?.toLowerCase() === closes?.toLowerCase();
  return {
    /** The pull request of the task's own branch, in whatever state. */
    own: pulls.find((pull) => pull.branch === branch),
    /** The URLs of pull requests that may hold the same work, from tasks that the log has lost. */
    repeats: pulls
      .filter((pull) => isOfLostTask(pull) && isForSameIssue(pull))
      .slice(0, MAX_REPEATS)
      .map(({ url }) => url),
  };
}
