// A new private repository on each forge, with what people do to it under one set of names. The token is that of
// "helper", who may write but is no admin. Ann may write too, Tess may only read, and Eve is a stranger.
import { join } from "node:path";
import { createForge } from "../../../src/forge/kinds.js";
import { scratchFolder } from "../servers.js";
import { bareRepository } from "./bare-repository.js";
import { registerRunner } from "./gitea-runner.js";
import { fakeGitHubPulls } from "./github-pulls.js";
import { fakeGitLabMergeRequests } from "./gitlab-merge-requests.js";

function startRepository() {
  const repository = bareRepository(join(scratchFolder(), "app.git"));
  repository.commit("main", { "README.md": "Hello\n" });
  return repository;
}

export async function gitHubStage() {
  const fake = await fakeGitHubPulls(startRepository());
  const { github, repositories } = fake;
  const { app } = github;
  const addRun = (number, fields) => {
    const run = { id: ++github.lastId, status: "completed", check_suite: { id: github.lastId }, ...fields };
    (fake.runs[fake.headOf(number)] ??= []).push(run);
    return run;
  };
  return {
    fake,
    addRun,
    forge: createForge(fake.deliver, "acme/app", fake.deliver.token),
    requiredCheck: "ci",
    commit: (branch, files, repo = "acme/app") => repositories[repo].commit(branch, files),
    tip: (branch, repo = "acme/app") => repositories[repo].tip(branch),
    fork() {
      repositories["helper/app"] = repositories["acme/app"].fork(join(scratchFolder(), "fork.git"));
      return github.addRepo("helper/app").fields.full_name;
    },
    protect: ({ check, ...rest }) => (fake.protection = { checks: check ? ["ci"] : [], ...rest }),
    report: (number, name, hasPassed) => addRun(number, { name, conclusion: hasPassed ? "success" : "failure" }),
    failJob(number, lines) {
      const { id } = addRun(number, { name: "test", conclusion: "failure", app: { id: 1, slug: "github-actions" } });
      const log = [...lines, "##[error]Process completed with exit code 1.", "Cleaning up"];
      fake.logs[id] = log.map((line) => `2020-02-02T00:00:00.1234567Z ${line}\r\n`).join("");
    },
    requestReview: (number, login) => (app.issue(number).requested_reviewers = [{ login }]),
    review(number, login, approves, body) {
      app.issue(number).requested_reviewers = [];
      fake.reviews.push({
        id: ++github.lastId,
        user: { login },
        body,
        state: approves ? "APPROVED" : "CHANGES_REQUESTED",
      });
    },
    commentOnLine: (number, login, text, path) =>
      Object.assign(app.review(app.issue(number), text, login), { path, line: 1 }),
    makeDraft: (number) => (app.issue(number).draft = true),
    close: (number) => app.close(app.issue(number)),
    openIssue: () => app.open().number,
    comment: ({ number }, login, text) => app.comment(app.issue(number), text, login),
    deleteComment: (_, id) => (app.comments = app.comments.filter((comment) => `${comment.id}` !== id)),
    makePublic: () => (app.fields.private = false),
    now: () => github.now,
  };
}

export async function gitLabStage() {
  const fake = await fakeGitLabMergeRequests(startRepository());
  const { gitlab, request, deliver } = fake;
  const { app } = gitlab;
  const bare = (repo) => gitlab.projects[repo ? 1 : 0].repository;
  const itemOf = ({ kind, number }) => (kind === "pull" ? request(number) : app.issues[number - 1]);
  const addJob = (number, ...job) => {
    const latest = fake.pipelineOf(request(number));
    return fake.addJob(
      latest?.sha === fake.headOf(request(number)) ? latest : fake.addPipeline(request(number)),
      ...job,
    );
  };
  return {
    fake,
    forge: createForge(deliver, deliver.repo, deliver.token),
    requiredCheck: "pipeline",
    commit: (branch, files, repo?) => bare(repo).commit(branch, files),
    tip: (branch, repo?) => bare(repo).tip(branch),
    fork() {
      gitlab.addProject("helper/app").repository = app.repository.fork(join(scratchFolder(), "fork.git"));
      return "helper/app";
    },
    protect({ check = false, upToDate, approvals = 0 }) {
      Object.assign(app.fields, {
        only_allow_merge_if_pipeline_succeeds: check,
        merge_method: upToDate ? "ff" : "merge",
      });
      fake.approvalsRequired = approvals;
    },
    report: (number, name, hasPassed) => addJob(number, name, hasPassed ? "success" : "failed"),
    failJob(number, lines) {
      const script = [...lines, "section_end:1580601600:step_script\r\u001B[0K"].join("\n");
      addJob(number, "test", "failed", { log: `${script}\nCleaning up\n\u001B[31;1mERROR: Job failed: exit code 1\n` });
    },
    requestReview: (_, login) => (fake.reviewers[login] = "unreviewed"),
    review(number, login, approves, body) {
      fake.reviewers[login] = approves ? "approved" : "requested_changes";
      gitlab.note(request(number), approves ? "approved this merge request" : "requested changes", login, {
        system: true,
      });
      if (!approves) gitlab.note(request(number), body, login);
    },
    commentOnLine: (number, login, text, path) =>
      gitlab.note(request(number), text, login, { position: { new_path: path, new_line: 1 } }),
    makeDraft: (number) => (request(number).title = "Draft: Fix"),
    close: (number) => (request(number).state = "closed"),
    openIssue: () => gitlab.open().iid,
    comment: (thread, login, text) => gitlab.note(itemOf(thread), text, login),
    deleteComment(thread, id) {
      const history = gitlab.historyOf(itemOf(thread));
      history.notes = history.notes.filter((note) => `${note.id}` !== id);
    },
    makePublic: () => (app.fields.visibility = "public"),
    now: () => gitlab.now,
  };
}

const WORKFLOW = "name: ci\non: push\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: npm test\n";

/** Makes the people on a real Gitea, and returns a function that gives a stage on it. */
export async function giteaStages(gitea) {
  const people = {};
  for (const login of ["owner", "helper", "ann", "tess", "eve"]) people[login] = await gitea.user(login);
  const { owner, helper } = people;
  await owner.post("/orgs", { username: "acme" });
  let count = 0;

  return async () => {
    const name = `app${++count}`;
    const [repo, path] = [`acme/${name}`, `/repos/acme/${name}`];
    await owner.post("/orgs/acme/repos", { name, private: true, auto_init: true, default_branch: "main" });
    for (const [login, permission] of Object.entries({ helper: "write", ann: "write", tess: "read" }))
      await owner.put(`${path}/collaborators/${login}`, { permission });
    const tip = async (branch, where = repo) => {
      const branches = await helper.get(`/repos/${where}/git/refs`);
      return branches.find(({ ref }) => ref === `refs/heads/${branch}`)?.object.sha;
    };
    const commit = async (branch, files, where = repo) => {
      const changes = Object.entries(files).map(([file, text]) => ({
        operation: "upload",
        path: file,
        content: btoa(text),
      }));
      const target = (await tip(branch, where)) ? { branch } : { branch: "main", new_branch: branch };
      return (await (where === repo ? owner : helper).post(`/repos/${where}/contents`, { ...target, files: changes }))
        .commit.sha;
    };
    const headOf = async (number) => (await owner.get(`${path}/pulls/${number}`)).head;
    const review = (number, login, fields) => people[login].post(`${path}/pulls/${number}/reviews`, fields);
    return {
      people,
      repo,
      forge: createForge({ forge: "gitea", apiUrl: gitea.apiUrl }, repo, helper.token),
      requiredCheck: "ci",
      commit,
      tip,
      fork: async () => (await helper.post(`${path}/forks`, {})).full_name,
      protect: ({ check = false, upToDate = false, approvals = 0, ...rest }) =>
        owner.post(`${path}/branch_protections`, {
          rule_name: "main",
          enable_push: true,
          enable_status_check: check,
          status_check_contexts: ["ci"],
          block_on_outdated_branch: upToDate,
          required_approvals: approvals,
          block_on_rejected_reviews: true,
          ...rest,
        }),
      report: async (number, context, hasPassed) =>
        owner.post(`${path}/statuses/${(await headOf(number)).sha}`, {
          context,
          state: hasPassed ? "success" : "failure",
        }),
      async failJob(number, lines) {
        const { ref } = await headOf(number);
        const runner = await registerRunner(gitea, owner, repo, ref);
        await commit(ref, { ".gitea/workflows/ci.yml": WORKFLOW });
        await runner.finishJob([...lines, "  ❌  Failure - Main npm test", "Cleaning up"], "FAILURE");
        return runner;
      },
      requestReview: (number, login) =>
        owner.post(`${path}/pulls/${number}/requested_reviewers`, { reviewers: [login] }),
      review: (number, login, approves, body) =>
        review(number, login, { event: approves ? "APPROVED" : "REQUEST_CHANGES", body }),
      commentOnLine: (number, login, body, file) =>
        review(number, login, { event: "COMMENT", comments: [{ path: file, new_position: 1, body }] }),
      makeDraft: (number) => owner.patch(`${path}/pulls/${number}`, { title: "WIP: Fix" }),
      close: (number) => owner.patch(`${path}/pulls/${number}`, { state: "closed" }),
      openIssue: async () => (await owner.post(`${path}/issues`, { title: "It crashes" })).number,
      comment: ({ number }, login, body) => people[login].post(`${path}/issues/${number}/comments`, { body }),
      deleteComment: (_, id) => owner.delete(`${path}/issues/comments/${id}`),
      makePublic: () => owner.patch(path, { private: false }),
      now: () => Date.now(),
    };
  };
}

/** Commits to the branch `autoloop/t1` and opens its pull request. */
export async function openPull(stage, files = { "fix.txt": "Fixed\n" }, fork?) {
  const request = { branch: "autoloop/t1", base: "main", title: "Fix", body: "Closes #1", fork };
  const head = await stage.commit(request.branch, files, fork);
  const pull = await stage.forge.open(request);
  return { ...pull, request, head, inspect: () => stage.forge.inspect(pull.number) };
}
