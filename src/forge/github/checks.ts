import type { PullCheck } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import { isRefusal } from "../../sources/forges/client.js";
import { ServiceError } from "../../sources/source.js";
import { createCheck } from "../common.js";
import { listStatuses, parseStatus } from "../github-style/pulls.js";
import { createLogReader, type JobCheck } from "../job-logs.js";
import { unlessRefused, type RepositoryClient } from "../repository-client.js";

const PASSING = ["success", "neutral", "skipped"];
const FAILING = ["failure", "timed_out", "startup_failure"];
const LOG_FORMAT = { failure: /##\[error\]/, noise: /^\uFEFF?\d{4}-[\d\-T:.]+Z / };

/** Returns a function that lists a commit's statuses and its check runs, which is how GitHub Actions reports. */
export function createCheckReader(api: RepositoryClient): (commit: string) => Promise<PullCheck[]> {
  const addLogs = createLogReader(api.client, LOG_FORMAT);
  return async (commit) => {
    const statuses = (await listStatuses(api, commit)).map(parseStatus);
    const runs = await api.list(`/commits/${commit}/check-runs?filter=latest`, { key: "check_runs" }).catch(explain);
    const latest = await dropSuperseded(api, commit, runs);
    return [...statuses, ...(await addLogs(latest.map((run) => parseRun(api, run))))];
  };
}

/**
 * Keeps the latest run of each check. GitHub's own `filter=latest` works only within a check suite, and a workflow
 * gets a new suite each time that it is triggered. Jobs of one name in different workflows are different checks.
 */
async function dropSuperseded(api: RepositoryClient, commit: string, runs: unknown[]): Promise<unknown[]> {
  const workflows = await workflowsBySuite(api, commit, runs);
  const latest = new Map<string, unknown>();
  const idOf = (run: unknown) => Number(fieldReader(run).at("id"));
  for (const run of runs.toSorted((a, b) => idOf(a) - idOf(b))) {
    const { at } = fieldReader(run);
    const workflow = workflows.get(at("check_suite.id"));
    if (workflow?.isReplaced && stateOf(run) !== "passed") continue;
    latest.set(JSON.stringify([at("app.id"), workflow?.key, at("name")]), run);
  }
  return [...latest.values()];
}

/** Finds each check suite's workflow, and whether a later run of that workflow has replaced the suite. */
async function workflowsBySuite(api: RepositoryClient, commit: string, runs: unknown[]) {
  const suites = new Set(runs.filter(isActionsJob).map((run) => fieldReader(run).at("check_suite.id")));
  const listRuns = () => api.list(`/actions/runs?head_sha=${commit}`, { key: "workflow_runs" });
  const workflowRuns = (suites.size > 1 && (await unlessRefused(listRuns(), 403, 404))) || [];
  const known = workflowRuns.map(fieldReader).map(({ at }) => ({
    suite: at("check_suite_id"),
    key: `${at("workflow_id")} ${at("event")}`,
    id: Number(at("id")),
    wasCancelled: at("conclusion") === "cancelled",
  }));
  // A cancelled run can leave jobs whose names the next run does not have, such as a matrix that was never expanded.
  const isReplaced = (run: (typeof known)[number]) =>
    run.wasCancelled && known.some(({ key, id }) => key === run.key && id > run.id);
  return new Map(known.map((run) => [run.suite, { key: run.key, isReplaced: isReplaced(run) }]));
}

function parseRun(api: RepositoryClient, run: unknown): JobCheck {
  const { at, all } = fieldReader(run);
  const summary = all("output.title", "output.summary", "output.text").join("\n");
  // A job of GitHub Actions has the id of its check run.
  const path = `${api.path}/actions/jobs/${Number(at("id"))}/logs`;
  return {
    ...createCheck(at("name"), stateOf(run), summary || undefined, at("html_url")),
    ...(isActionsJob(run) && { log: { key: path, findPath: async () => path } }),
  };
}

/** Maps a check run to a state. A run that was cancelled or awaits a person is `pending`, as no agent could fix it. */
function stateOf(run: unknown): PullCheck["state"] {
  const { at } = fieldReader(run);
  const conclusion = at("status") === "completed" ? (at("conclusion") ?? "") : "";
  return PASSING.includes(conclusion) ? "passed" : FAILING.includes(conclusion) ? "failed" : "pending";
}

function isActionsJob(run: unknown): boolean {
  return fieldReader(run).at("app.slug") === "github-actions";
}

function explain(error: unknown): never {
  if (!isRefusal(error, 403)) throw error;
  const fix = "A fine-grained token cannot, in a private repository. Use a classic one with the scope repo";
  throw new ServiceError(`the "token" may not read check runs. ${fix}`, { isLasting: true });
}
