import type { PullCheck } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import { ServiceError } from "../../sources/source.js";
import { isTrue } from "../common.js";
import { listStatuses, parseStatus } from "../github-style/pulls.js";
import { createLogReader, type JobCheck } from "../job-logs.js";
import { unlessRefused, type RepositoryClient } from "../repository-client.js";

const LOG_FORMAT = { failure: /❌ +Failure - Main /, noise: /^\d{4}-[\d\-T:.]+Z /g };

/** Returns a function that lists a commit's statuses. Each job of Gitea Actions reports as one. */
export function createCheckReader(api: RepositoryClient): (commit: string) => Promise<PullCheck[]> {
  const addLogs = createLogReader(api.client, LOG_FORMAT);
  return async (commit) => addLogs((await listStatuses(api, commit)).map((status) => parseJob(api, commit, status)));
}

function parseJob(api: RepositoryClient, commit: string, status: unknown): JobCheck {
  const { at } = fieldReader(status);
  const check = parseStatus(status);
  const page = /^\/.*(\/actions\/runs\/\d+\/jobs\/\d+)$/.exec(check.url ?? "")?.[1];
  if (!page) return check;
  // A job's address has no host. Gitea calls a cancelled job failed, although no agent could fix it.
  const job = {
    ...check,
    url: new URL(check.url ?? "", at("url")).href,
    ...(check.summary === "Has been cancelled" && { state: "pending" as const }),
  };
  // A job keeps its id when it is run again, but gets a new status.
  return { ...job, log: { key: `${commit} ${page} ${at("id")}`, findPath: () => findLogPath(api, commit, page) } };
}

/** Finds a job's log by the address of the job's page. Before Gitea 1.26, the numbers in it are not the API's ids. */
async function findLogPath(api: RepositoryClient, commit: string, page: string): Promise<string> {
  const idAt = (address: string, items: unknown[] = []) =>
    items
      .map(fieldReader)
      .find(({ at }) => at("html_url")?.endsWith(address))
      ?.at("id");
  const jobIn = async (run?: string) =>
    run && idAt(page, await unlessRefused(api.list(`/actions/runs/${Number(run)}/jobs`, { key: "jobs" }), 400, 404));
  // Gitea 1.25 lists the runs only to the repository's owner.
  const listRuns = () =>
    unlessRefused(api.list(`/actions/runs?head_sha=${commit}`, { key: "workflow_runs" }), 403, 404);
  const job =
    (await jobIn(page.split("/")[3])) ?? (await jobIn(idAt(page.replace(/\/jobs\/\d+$/, ""), await listRuns())));
  if (job) return `${api.path}/actions/jobs/${Number(job)}/logs`;

  // The page's own download takes no token, so it serves only a public repository.
  const repository = await api.get("");
  if (isTrue(repository, "private"))
    throw new ServiceError(`this Gitea finds it only for the "token" of the repository's owner`);
  return `${fieldReader(repository).at("html_url")}${page}/logs`;
}
