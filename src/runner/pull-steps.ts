import { isGreen, type PullStep, type PullStepResult } from "../core/pulls/rows.js";
import type { DeliverSettings } from "../core/rules/rule.js";
import type { Forge, ListedPull } from "../forge/api.js";
import { createForge } from "../forge/kinds.js";
import { writePushHooks } from "../git/lfs.js";
import { usersGit } from "../git/repository.js";
import { ServiceError } from "../sources/source.js";
import { maskedErrorMessage } from "../text/failures.js";
import { Remote } from "../workspace/remote.js";
import { WorkspaceRuntime } from "../workspace/runtime.js";
import { findSecrets } from "../workspace/secret-scan.js";
import type { ActionLaunch, PullStepPlan } from "./plan.js";

/** How far a forge's clock may be behind ours. */
const SKEW_MS = 3_600_000;
const MAX_REPEATS = 20;

const lastingError = (message: string) => new ServiceError(message, { isLasting: true });

/** Publishes or merges a pull request, outside the sandbox. It uses the user's repository, and never the clone. */
export async function runPullStep(
  launch: ActionLaunch,
  plan: PullStepPlan,
  stop: AbortSignal,
  report: (line: string) => void,
): Promise<PullStepResult> {
  const token = launch.values[plan.deliver.token] ?? "";
  try {
    return plan.step.do === "merge"
      ? await merge(plan.deliver, plan.step, token)
      : await publish(launch, plan, plan.step, { token, stop, report });
  } catch (error) {
    const isLasting = error instanceof ServiceError ? error.details.isLasting : undefined;
    return { is: "failed", error: maskedErrorMessage(error, [token, ...launch.secrets]), isLasting };
  }
}

async function publish(
  { plan: { workspace }, home, secrets }: ActionLaunch,
  { deliver, pull, doubt, title, body }: PullStepPlan,
  { commit, secrets: allowed, repeats: accepted = [] }: PullStep & { do: "publish" },
  { token, stop, report }: { token: string; stop: AbortSignal; report: (line: string) => void },
): Promise<PullStepResult> {
  const runtime = await WorkspaceRuntime.open(workspace, home, { cancellation: { signal: stop } });
  const start = runtime.metadata.value.clone?.base;
  const users = usersGit(workspace.directory, runtime.cancellation);
  const remote = await Remote.of(users, workspace.clone?.base, { ...deliver, token });
  const repo = deliver.repo ?? (await remote.repositoryName());
  if (!repo) throw lastingError(`the address of ${remote.name} names no repository. Set "repo" under "deliver"`);

  const forge = createForge(deliver, repo, token);
  // The workspace's key includes the task's creation time, so another home's task of the same id has another branch.
  const branch = `autoloop/${workspace.key}`;
  const { own, repeats = [] } = doubt && !pull ? await findEarlierPulls(forge, branch, doubt) : {};
  // A person may have merged or closed the pull request while the agent worked. No second one is opened then.
  const number = (pull ?? own)?.number;
  const earlier = number === undefined ? undefined : await forge.read(number);
  const found = own && earlier && { repo, number: own.number, url: own.url, commit: earlier.head };
  if (earlier?.state === "closed") return { is: "closed", found };
  if (earlier?.state === "merged") return { is: "merged", commit: earlier.mergeCommit ?? earlier.head, found };
  if (!own && repeats.some((url) => !accepted.includes(url))) return { is: "repeats", urls: repeats };
  if (start && !(await remote.has(start)))
    throw lastingError(`the workspace's base has commits of yours that ${remote.name} lacks. Push them first`);

  const range = [commit, "--not", `--remotes=${remote.name}`, ...(start ? [start] : [])];
  const findings = allowed ? [] : await findSecrets(users, range, secrets, `${title}\n${body}`);
  if (findings.length > 0) return { is: "secrets", findings };

  report(`Pushing ${branch} to ${remote.name}`);
  const theirs = await runtime.withPrivateFolder((work) =>
    remote.push(branch, commit, pull?.pushed, writePushHooks(work)),
  );
  if (theirs) return { is: "behind", commit: theirs };
  return { is: "published", ...(await forge.open({ branch, base: await remote.baseBranch(), title, body })) };
}

async function merge(
  deliver: DeliverSettings,
  { repo, number, commit }: PullStep & { do: "merge" },
  token: string,
): Promise<PullStepResult> {
  const forge = createForge(deliver, repo, token);
  const before = await forge.inspect(number);
  if (before.state === "merged") return { is: "merged", commit: before.mergeCommit ?? before.head };
  if (before.head !== commit)
    return { is: "failed", error: `its head had moved from ${commit.slice(0, 8)} to ${before.head.slice(0, 8)}` };
  if (!isGreen(before, deliver)) return { is: "failed", error: "its checks were no longer green" };

  // The merge's response may be lost or wrong, so the pull request is read again to learn what happened.
  const failure = await forge.merge(number, commit, deliver.merge).then(
    () => undefined,
    (error: unknown) => error,
  );
  const after = await forge.read(number);
  if (after.state === "merged") return { is: "merged", commit: after.mergeCommit ?? commit };
  throw failure ?? new Error("the forge took the request, and has not merged it");
}

/** Looks on the forge for pull requests that were opened during a gap in the log, as after a restore. */
async function findEarlierPulls(forge: Forge, branch: string, doubt: NonNullable<PullStepPlan["doubt"]>) {
  const { gaps, taskCreatedAt, closes } = doubt;
  const pulls = await forge.madeSince(Math.min(taskCreatedAt, ...gaps.map(({ from }) => from)) - SKEW_MS);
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
