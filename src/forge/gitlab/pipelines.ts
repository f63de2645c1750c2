import type { PullCheck } from "../../core/pulls/rows.js";
import { valuesAt } from "../../core/rules/filter.js";
import { fieldReader } from "../../sources/fields.js";
import { isRecord } from "../../text/json.js";
import { createCheck, isTrue, withRequired } from "../common.js";
import { createLogReader, type JobCheck } from "../job-logs.js";
import { RepositoryClient, unlessRefused } from "../repository-client.js";

/** The name of the check that stands for the whole pipeline. It is the only one that GitLab can require. */
const PIPELINE = "pipeline";
/** GitLab nests child pipelines at most this deep. */
const MAX_CHILD_DEPTH = 2;

const LOG_FORMAT = {
  // The runner's "ERROR: Job failed" comes last, after any uploads. So the cut is made where the job's script ends.
  failure: /section_end:\d+:(step|build)_script/,
  noise: /^\d{4}-[\d\-T:.]+Z [\da-f]{2}[OE][ +]|section_(start|end):\d+:[^\r]*\r/g,
};

export const projectPath = (nameOrId: string) => `/projects/${encodeURIComponent(nameOrId)}`;

/** Returns a function that lists a merge request's checks: its latest pipeline, and the latest run of each job in it. */
export function createPipelineReader(api: RepositoryClient) {
  const addLogs = createLogReader(api.client, LOG_FORMAT);
  return async (request: unknown, project: unknown): Promise<PullCheck[]> => {
    const required = isTrue(project, "only_allow_merge_if_pipeline_succeeds") ? [PIPELINE] : [];
    const pipeline = valuesAt(request, "head_pipeline").find(isRecord);
    if (!pipeline || !(await isForHead(api, request, pipeline))) return withRequired([], required);

    const { at } = fieldReader(pipeline);
    const maySkip = at("status") === "skipped" && isTrue(project, "allow_merge_on_skipped_pipeline");
    const whole = createCheck(PIPELINE, maySkip ? "passed" : stateOf(pipeline), at("yaml_errors"), at("web_url"));
    const jobs = await listJobs(api, pipeline);
    // Jobs that never ran, such as those after an optional manual job, do not hold up a pipeline that has passed.
    const counted = whole.state === "passed" ? jobs.filter(({ state }) => state === "passed") : jobs;
    return [...withRequired([whole], required), ...(await addLogs(counted))];
  };
}

/** Whether a pipeline has tested the merge request's head. For a while after a push, GitLab still shows the one before. */
async function isForHead(api: RepositoryClient, request: unknown, pipeline: unknown): Promise<boolean> {
  const [ofRequest, ofPipeline] = [fieldReader(request).at, fieldReader(pipeline).at];
  if (ofPipeline("sha") === ofRequest("sha")) return true;
  const kind = /^refs\/merge-requests\/\d+\/(merge|train)$/.exec(ofPipeline("ref") ?? "")?.[1];
  if (kind === "merge") {
    const trialMerge = await unlessRefused(api.get(`/repository/commits/${ofPipeline("sha")}`), 404);
    return valuesAt(trialMerge, "parent_ids").includes(ofRequest("sha"));
  }
  if (kind !== "train") return false;
  // A train may test a squashed or rebased copy of the head, so only the time shows which push it was for.
  const lastPush = fieldReader(await api.get(`/merge_requests/${Number(ofRequest("iid"))}/versions`)).at("created_at");
  return Date.parse(ofPipeline("created_at") ?? "") >= Date.parse(lastPush ?? "");
}

/** Lists a pipeline's jobs, and the failed jobs of the pipelines that it has started. Retried runs are not listed. */
async function listJobs(target: RepositoryClient, pipeline: unknown, parents: string[] = []): Promise<JobCheck[]> {
  const { at } = fieldReader(pipeline);
  // A fork's pipeline runs in the fork, and a downstream pipeline in any project. The token may see neither.
  const project = at("project_id");
  const api = project ? new RepositoryClient(target.client, projectPath(project)) : target;
  const list = async (kind: string) =>
    ((await unlessRefused(api.list(`/pipelines/${Number(at("id"))}/${kind}`), 403, 404)) ?? []).filter(isCounted);
  const nameOf = (job: unknown) => [...parents, fieldReader(job).at("name") ?? "job"];
  const checkOf = (job: unknown) => {
    const field = fieldReader(job).at;
    return createCheck(nameOf(job).join(" / "), stateOf(job), field("failure_reason"), field("web_url"));
  };

  const checks = (await list("jobs")).map((job): JobCheck => {
    const path = `${api.path}/jobs/${Number(fieldReader(job).at("id"))}/trace`;
    return { ...checkOf(job), log: { key: path, findPath: async () => path } };
  });
  for (const bridge of await list("bridges")) {
    checks.push(checkOf(bridge));
    const child = valuesAt(bridge, "downstream_pipeline").find(isRecord);
    if (child && stateOf(bridge) === "failed" && parents.length < MAX_CHILD_DEPTH)
      checks.push(...(await listJobs(api, child, nameOf(bridge))).filter(({ state }) => state === "failed"));
  }
  return checks;
}

/** Whether a job has a say in its pipeline's result. */
function isCounted(job: unknown): boolean {
  return stateOf(job) === "passed" || !(isTrue(job, "allow_failure") || fieldReader(job).at("status") === "skipped");
}

/** Maps a job or a pipeline to a state. One that was cancelled or awaits a person is `pending`, as no agent could fix it. */
function stateOf(run: unknown): PullCheck["state"] {
  const status = fieldReader(run).at("status");
  return status === "success" ? "passed" : status === "failed" ? "failed" : "pending";
}
