import { fakeGitHub, TOKEN } from "../github.js";
import { fakeServer } from "../servers.js";

const NOT_FOUND = [404, { message: "Not Found" }];
const PASSING = ["success", "neutral", "skipped"];

/**
 * The fake GitHub with pull requests for acme/app, whose branches are those of a `bareRepository`. `protection` takes
 * `{checks, upToDate, approvals, signatures, resolved, queue}`, as a classic rule or, with `isRuleset`, as a ruleset.
 */
export async function fakeGitHubPulls(repository) {
  const github = await fakeGitHub();
  const { app } = github;
  const storage = await fakeServer(({ path, headers, response }) => {
    forge.downloads.push(headers.authorization);
    response.end(forge.logs[path.slice(1)]);
  });
  const forge = {
    github,
    deliver: { forge: "github", token: TOKEN, apiUrl: github.url },
    /** The bare repositories by full name. Add a fork here, and with `github.addRepo`. */
    repositories: { "acme/app": repository },
    protection: {},
    /** Statuses and check runs by commit, and job logs by the check run's id. */
    statuses: {},
    runs: {},
    logs: {},
    workflowRuns: [],
    reviews: [],
    /** What was sent to merge, and what was put in the merge queue. */
    merges: [],
    enqueued: [],
    /** The `authorization` header of each download of a log. */
    downloads: [],
    refusal: undefined,
    losesReply: undefined,
    isComputing: false,
    permission: "WRITE",

    /** A pull request's head commit. It stays when the pull request is closed or its branch is deleted. */
    headOf(number) {
      const { head, state } = app.pull(number);
      if (state === "open") head.sha = repository.fetch(forge.repositories[head.repo.full_name], head.ref) ?? head.sha;
      return head.sha;
    },
    /** The merge queue merges a pull request, or throws it out for `reason`. */
    leaveQueue(number, reason = "merged") {
      github.pass(1);
      queue.set(number, { removal: { createdAt: new Date(github.now).toISOString(), reason } });
      if (reason === "merged") merge(number);
    },
  };
  const queue = new Map();
  const reply = (what, answer) => (forge.losesReply === what ? ((forge.losesReply = undefined), [502, {}]) : answer);
  const verdicts = () => [
    ...new Map(
      forge.reviews.filter(({ state }) => state !== "COMMENTED").map((each) => [each.user.login, each]),
    ).values(),
  ];
  const isSigned = (commit) => /^gpgsig/m.test(repository.git("cat-file", "commit", commit));
  const commitsOf = (number) => repository.git("rev-list", `main..${forge.headOf(number)}`).split("\n");

  function reviewDecision() {
    const states = verdicts().map(({ state }) => state);
    if (!forge.protection.approvals) return null;
    if (states.includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
    return states.filter((state) => state === "APPROVED").length < forge.protection.approvals
      ? "REVIEW_REQUIRED"
      : "APPROVED";
  }

  function mergeableState(number) {
    const { checks = [], upToDate, signatures, other } = forge.protection;
    const sha = forge.headOf(number);
    const { hasConflicts, isBehind } = repository.compare(sha, "main");
    const hasPassed = (name) =>
      PASSING.includes(forge.runs[sha]?.findLast((run) => run.name === name)?.conclusion) ||
      forge.statuses[sha]?.some(({ context, state }) => context === name && state === "success");
    if (forge.isComputing) return "unknown";
    if (hasConflicts) return "dirty";
    if (app.issue(number).draft) return "draft";
    if (upToDate && isBehind) return "behind";
    const lacksSignature = signatures && !commitsOf(number).every(isSigned);
    const lacksReview = ![null, "APPROVED"].includes(reviewDecision());
    return other || lacksSignature || lacksReview || !checks.every(hasPassed) ? "blocked" : "clean";
  }

  function shown(number) {
    const state = app.pull(number).state === "open" ? mergeableState(number) : "unknown";
    const pull = app.pull(number);
    return {
      auto_merge: null,
      ...pull,
      mergeable: state === "unknown" ? null : state !== "dirty",
      mergeable_state: state,
      merge_commit_sha: pull.merged ? "feedface".repeat(5) : "0".repeat(40),
      changed_files: 1,
      additions: 2,
      deletions: 0,
    };
  }

  function merge(number) {
    repository.squash(forge.headOf(number), "main");
    app.merge(app.issue(number));
  }

  function rulesets() {
    const { isRuleset, checks, upToDate = false, approvals, signatures } = forge.protection;
    const required_status_checks = checks?.map((context) => ({ context }));
    const rules = [
      checks && {
        type: "required_status_checks",
        parameters: { required_status_checks, strict_required_status_checks_policy: upToDate },
      },
      approvals && { type: "pull_request", parameters: { required_approving_review_count: approvals } },
      signatures && { type: "required_signatures" },
    ];
    return isRuleset ? rules.filter(Boolean) : [];
  }

  function query({ number }) {
    const {
      isRuleset,
      checks = [],
      approvals = null,
      signatures = false,
      resolved = false,
      queue: hasQueue = false,
    } = forge.protection;
    const { isQueued = false, removal } = queue.get(number) ?? {};
    const refUpdateRule = {
      requiredApprovingReviewCount: approvals,
      requiredStatusCheckContexts: checks,
      requiresConversationResolution: resolved,
      requiresSignatures: signatures,
    };
    const pullRequest = {
      id: `PR_${number}`,
      headRefOid: forge.headOf(number),
      reviewDecision: isRuleset ? null : reviewDecision(),
      isMergeQueueEnabled: hasQueue,
      isInMergeQueue: isQueued,
      baseRef: { refUpdateRule: isRuleset ? null : refUpdateRule },
      latestOpinionatedReviews: {
        nodes: verdicts().map(({ state, user }) => ({ state, author: { login: user.login } })),
      },
      reviewThreads: { nodes: app.reviewComments.map(() => ({ isResolved: false })) },
      timelineItems: { nodes: removal ? [removal] : [] },
    };
    return { data: { repository: { viewerPermission: forge.permission, pullRequest } } };
  }

  function enqueue({ id, commit }) {
    const number = Number(id.slice(3));
    if (commit !== forge.headOf(number) || !["clean", "behind"].includes(mergeableState(number)))
      return {
        data: { enqueuePullRequest: null },
        errors: [{ type: "UNPROCESSABLE", message: "Pull request is not ready" }],
      };
    forge.enqueued.push(commit);
    queue.set(number, { ...queue.get(number), isQueued: true });
    return { data: { enqueuePullRequest: { mergeQueueEntry: { id: `MQE_${number}` } } } };
  }

  function dequeue({ id }) {
    forge.leaveQueue(Number(id.slice(3)), "manual");
    return { data: { dequeuePullRequest: { clientMutationId: null } } };
  }

  const operations = { Pull: query, Enqueue: enqueue, Dequeue: dequeue };
  github.graphql = ({ query: text, variables }) => (operations[text.split(/[ (]/)[1]] ?? query)(variables);
  const onBranch = (answer) => (repo, _, branch) => {
    const bare = forge.repositories[repo.fields.full_name];
    return bare.tip(branch) ? answer(bare, branch) : NOT_FOUND;
  };
  const wrapped = (key, items, call) => {
    const [status, page, headers] = github.page(call, items);
    return [status, { total_count: items.length, [key]: page }, headers];
  };
  github.routes.unshift(
    ["GET", /^\/pulls\/(\d+)$/, (_, __, number) => (app.pull(number) ? [200, shown(number)] : NOT_FOUND)],
    ["GET", /^\/commits\/(\w+)\/status$/, (_, call, sha) => wrapped("statuses", forge.statuses[sha] ?? [], call)],
    ["GET", /^\/commits\/(\w+)\/check-runs$/, (_, call, sha) => wrapped("check_runs", forge.runs[sha] ?? [], call)],
    ["GET", /^\/actions\/runs$/, (_, call) => wrapped("workflow_runs", forge.workflowRuns, call)],
    [
      "GET",
      /^\/actions\/jobs\/(\d+)\/logs$/,
      (_, __, id) => (forge.logs[id] ? [302, {}, { location: `${storage.url}/${id}` }] : NOT_FOUND),
    ],
    ["GET", /^\/rules\/branches\/main$/, (_, call) => github.page(call, rulesets())],
    ["GET", /^\/pulls\/\d+\/reviews$/, (_, call) => github.page(call, forge.reviews)],
    ["GET", /^\/pulls\/\d+\/comments$/, (_, call) => github.page(call, app.reviewComments)],
    [
      "GET",
      /^\/pulls\/(\d+)\/commits$/,
      (_, call, number) =>
        github.page(
          call,
          commitsOf(number).map((sha) => ({ sha, commit: { verification: { verified: isSigned(sha) } } })),
        ),
    ],
    ["GET", /^\/git\/ref\/heads\/(.+)$/, onBranch((bare, branch) => [200, { object: { sha: bare.tip(branch) } }])],
    ["DELETE", /^\/git\/refs\/heads\/(.+)$/, onBranch((bare, branch) => (bare.git("branch", "-D", branch), [204]))],
    [
      "POST",
      /^\/pulls$/,
      (_, { text }) => {
        const { head, base, title, body } = JSON.parse(text);
        const [branch, owner = "acme"] = head.split(":").toReversed();
        const isOpen = ({ number, state }) => state === "open" && app.pull(number)?.head.label === `${owner}:${branch}`;
        if (base !== "main" || app.issues.some(isOpen)) return [422, { message: "Validation Failed" }];
        return reply("open", [201, shown(app.openPull({ branch, from: `${owner}/app`, title, body }).number)]);
      },
    ],
    [
      "PUT",
      /^\/pulls\/(\d+)\/merge$/,
      (_, { text }, number) => {
        forge.merges.push(JSON.parse(text));
        if (forge.refusal) return [405, { message: forge.refusal }];
        if (JSON.parse(text).sha !== forge.headOf(number)) return [409, { message: "Head branch was modified" }];
        if (forge.protection.queue || mergeableState(number) !== "clean")
          return [405, { message: "Pull Request is not mergeable" }];
        merge(number);
        return reply("merge", [200, { merged: true }]);
      },
    ],
  );
  return forge;
}
