import { fakeGitLab, GITLAB_TOKEN, gitlabUser, notFound } from "./gitlab.js";

/**
 * The fake GitLab with merge requests, pipelines and a merge train. Its project's branches are those of a
 * `bareRepository`. The project's settings are in `gitlab.app.fields`, under GitLab's own names.
 */
export async function fakeGitLabMergeRequests(repository) {
  const gitlab = await fakeGitLab();
  const { app } = gitlab;
  app.repository = repository;
  const [pipelines, train, versions] = [[], new Set(), new Map()];
  const nextSecond = () => new Date(gitlab.pass(1)).toISOString();
  const forge = {
    gitlab,
    deliver: { forge: "gitlab", token: GITLAB_TOKEN, apiUrl: gitlab.apiUrl, repo: app.fields.path_with_namespace },
    approvalsRequired: 0,
    /** Each reviewer's state by user name: `unreviewed`, `approved` or `requested_changes`. */
    reviewers: {},
    /** Job logs by the job's id. */
    logs: {},
    merges: [],
    /** A `detailed_merge_status` to give in place of the one that follows from the rest. */
    status: undefined,
    mayMerge: true,

    request: (iid) => app.merge_requests.find((each) => each.iid === Number(iid)),
    headOf(request) {
      const source = gitlab.projects[request.source_project_id - 1].repository;
      if (request.state === "opened") request.sha = repository.fetch(source, request.source_branch) ?? request.sha;
      if (!versions.has(request.sha)) versions.set(request.sha, nextSecond());
      return request.sha;
    },
    /** Starts a pipeline. With a merge request, it becomes that request's head pipeline. */
    addPipeline(request, fields = {}) {
      const own = request && {
        sha: forge.headOf(request),
        ref: request.source_branch,
        project_id: request.source_project_id,
      };
      const pipeline = { id: ++gitlab.lastId, project_id: 1, ...own, created_at: nextSecond(), ...fields };
      pipelines.push({ pipeline, request, jobs: [] });
      return pipeline;
    },
    /** Runs a job, or runs it again. A job with a `downstream_pipeline` is a bridge. */
    addJob(pipeline, name, status, { log, ...fields } = {}) {
      const job = { id: ++gitlab.lastId, name, status, allow_failure: false, ...fields };
      pipelines.find((each) => each.pipeline === pipeline).jobs.push(job);
      forge.logs[job.id] = log;
      return job;
    },
    pipelineOf: (request) => pipelines.findLast((each) => each.request === request)?.pipeline,
    /** The train merges a merge request, or throws it out for `reason`. */
    leaveTrain(request, reason?) {
      train.delete(request);
      if (!reason) return merge(request);
      const body = `removed this merge request from the merge train because ${reason}. [Learn more](${gitlab.url}/help).`;
      gitlab.note(request, body, "helper", { system: true });
    },
  };

  const jobsOf = (id) => [
    ...new Map(
      pipelines.find(({ pipeline }) => pipeline.id === Number(id)).jobs.map((job) => [job.name, job]),
    ).values(),
  ];
  const approvers = () => Object.keys(forge.reviewers).filter((name) => forge.reviewers[name] === "approved");
  const approvalsLeft = () => Math.max(forge.approvalsRequired - approvers().length, 0);
  const isDraft = ({ title }) => title.startsWith("Draft:");

  function shownPipeline(request) {
    const pipeline = forge.pipelineOf(request);
    if (!pipeline) return null;
    const statuses = jobsOf(pipeline.id)
      .filter((job) => !job.allow_failure)
      .map(({ status }) => status);
    return {
      status: ["running", "failed", "canceled"].find((each) => statuses.includes(each)) ?? "success",
      ...pipeline,
    };
  }

  /** GitLab makes its checks in this order, and names only the first that fails. */
  function detailedStatus(request) {
    const { hasConflicts, isBehind } = repository.compare(forge.headOf(request), "main");
    const pipeline = shownPipeline(request);
    const hasPassed =
      pipeline?.status === "success" && (pipeline.sha === request.sha || pipeline.ref.startsWith("refs/"));
    const failures = {
      not_open: request.state !== "opened",
      requested_changes: Object.values(forge.reviewers).includes("requested_changes"),
      not_approved: approvalsLeft() > 0,
      draft_status: isDraft(request),
      ci_must_pass: app.fields.only_allow_merge_if_pipeline_succeeds && !hasPassed,
      conflict: hasConflicts,
      need_rebase: app.fields.merge_method === "ff" && isBehind,
    };
    return forge.status ?? Object.keys(failures).find((name) => failures[name]) ?? "mergeable";
  }

  function shown(request) {
    const status = detailedStatus(request);
    return {
      merge_when_pipeline_succeeds: train.has(request),
      changes_count: "1",
      ...request,
      draft: isDraft(request),
      detailed_merge_status: status,
      has_conflicts: repository.compare(request.sha, "main").hasConflicts,
      head_pipeline: shownPipeline(request),
      reviewers: Object.keys(forge.reviewers).map(gitlabUser),
      user: { can_merge: forge.mayMerge },
    };
  }

  function merge(request) {
    Object.assign(request, { squash_commit_sha: repository.squash(forge.headOf(request), "main"), state: "merged" });
  }

  function create(project, { text }) {
    const { target_project_id = project.fields.id, description, ...given } = JSON.parse(text);
    const fields = { ...given, source_project_id: project.fields.id, target_project_id };
    const isSame = (each) => ["source_branch", "source_project_id"].every((key) => each[key] === fields[key]);
    if (app.merge_requests.some((each) => each.state === "opened" && isSame(each)))
      return [409, { message: ["Another open merge request already exists for this source branch"] }];
    if (target_project_id !== app.fields.id) return [422, { message: "The merge request does not target the parent" }];
    const web_url = `${gitlab.url}/${app.fields.path_with_namespace}/-/merge_requests/${app.merge_requests.length + 1}`;
    const more = { web_url, description: gitlab.runCommands(description), merge_commit_sha: null };
    return [201, shown(gitlab.open("merge_requests", "helper", { ...fields, ...more }))];
  }

  /** Makes GitLab's checks of a request to merge, and calls `accept` if it passes them. */
  const merging =
    (accept) =>
    (request, { text }) => {
      forge.merges.push(JSON.parse(text));
      if (!forge.mayMerge) return [401, { message: "401 Unauthorized" }];
      if (detailedStatus(request) !== "mergeable") return [405, { message: "405 Method Not Allowed" }];
      if (JSON.parse(text).sha !== request.sha)
        return [409, { message: `SHA does not match HEAD of source branch: ${request.sha}` }];
      return accept(request);
    };
  const onRequest = (answer) => (_, call, iid) => (forge.request(iid) ? answer(forge.request(iid), call) : notFound());
  const onBranch =
    (answer) =>
    ({ repository: bare }, _, branch) =>
      bare.tip(branch) ? answer(bare, branch) : notFound("Branch");
  const car = ({ iid }) => ({ id: iid, status: "idle", merge_request: { iid } });
  const TRAIN = /^\/merge_trains\/merge_requests\/(\d+)$/;
  gitlab.routes.push(
    ["POST", /^\/merge_requests$/, create],
    ["GET", /^\/merge_requests\/(\d+)$/, onRequest((request) => [200, shown(request)])],
    [
      "PUT",
      /^\/merge_requests\/(\d+)\/merge$/,
      onRequest(merging((request) => (merge(request), [200, shown(request)]))),
    ],
    [
      "POST",
      /^\/merge_requests\/(\d+)\/cancel_merge_when_pipeline_succeeds$/,
      onRequest((request) => [201, { status: train.delete(request) ? "success" : "error" }]),
    ],
    ["POST", TRAIN, onRequest(merging((request) => (train.add(request), [201, [...train].map(car)])))],
    [
      "GET",
      TRAIN,
      onRequest((request) => (train.has(request) ? [200, car(request)] : notFound("Merge Train Merge Request"))),
    ],
    [
      "GET",
      /^\/merge_requests\/(\d+)\/versions$/,
      onRequest(({ sha }) => [200, [{ head_commit_sha: sha, created_at: versions.get(sha) }]]),
    ],
    [
      "GET",
      /^\/merge_requests\/\d+\/approvals$/,
      () => [
        200,
        {
          approvals_left: forge.approvalsRequired ? approvalsLeft() : undefined,
          approved_by: approvers().map((name) => ({ user: gitlabUser(name) })),
        },
      ],
    ],
    [
      "GET",
      /^\/merge_requests\/\d+\/reviewers$/,
      () => [200, Object.entries(forge.reviewers).map(([name, state]) => ({ user: gitlabUser(name), state }))],
    ],
    [
      "GET",
      /^\/pipelines\/(\d+)\/(jobs|bridges)$/,
      (_, call, id, kind) =>
        gitlab.page(
          call,
          jobsOf(id).filter((job) => "downstream_pipeline" in job === (kind === "bridges")),
        ),
    ],
    ["GET", /^\/jobs\/(\d+)\/trace$/, (_, __, id) => (forge.logs[id] ? [200, forge.logs[id]] : notFound())],
    [
      "GET",
      /^\/repository\/commits\/(\w+)$/,
      (_, __, id) => [200, { id, parent_ids: repository.git("rev-parse", `${id}^@`).split("\n") }],
    ],
    [
      "GET",
      /^\/repository\/branches\/([^/]+)$/,
      onBranch((bare, name) => [200, { name, commit: { id: bare.tip(name) } }]),
    ],
    ["DELETE", /^\/repository\/branches\/([^/]+)$/, onBranch((bare, name) => (bare.git("branch", "-D", name), [204]))],
  );
  return forge;
}
