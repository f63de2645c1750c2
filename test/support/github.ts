import { createHash } from "node:crypto";
import examples from "@octokit/webhooks-examples" with { type: "json" };
import { failOnFaults, findGitHubFaults, isDescribed } from "./forges/api-description.js";
import { fakeServer } from "./servers.js";

export const TOKEN = "ghp_a-token-for-the-fake";

export const exampleOf = (name, action) =>
  examples.find((each) => each.name === name).examples.find((example) => example.action === action);

const user = (login) => login && { login, id: login.length, type: login.endsWith("[bot]") ? "Bot" : "User" };
/** A list of pull requests has fewer fields than a single one. */
const listed = (pull) => ({ ...pull, merged: undefined });
const found = (item) => (item ? [200, item] : [404, { message: "Not Found" }]);

/**
 * A fake of GitHub's REST API. Its clock is years from ours and stands still until `pass` moves it. To add a call,
 * push `[method, pattern, (repo, call, ...groups) => [status, body]]` to `routes`; the pattern is for the path below
 * the repository. `intercept` sees each call first, and may answer it.
 */
export async function fakeGitHub({ pageSize = 100, repos = ["acme/app"] } = {}) {
  const github = {
    url: "",
    now: Date.parse("2020-02-02T00:00:00Z"),
    lastId: 0,
    repos: {},
    /** Each call as `{method, path, query, headers, status}`. */
    requests: [],
    /** The token's user. */
    login: "helper",
    permissions: { helper: "write", ann: "write", root: "admin", tess: "read" },
    intercept: undefined,
    pass: (seconds) => (github.now += seconds * 1000),
    addRepo: (name) => (github.repos[name] = createRepo(github, name)),

    /** Lets some calls through, then refuses one in one of GitHub's ways. */
    limit(way, { after = 0, seconds = 1 } = {}) {
      const reset = String(github.now / 1000 + seconds);
      const refusal = {
        primary: [403, { message: "Too many" }, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }],
        secondary: [429, { message: "Too many" }, { "retry-after": String(seconds) }],
        unspoken: [403, { message: "You have exceeded a secondary rate limit" }],
      }[way];
      github.intercept = () => (after-- === 0 ? refusal : undefined);
    },

    routes: [
      ["GET", /^$/, (repo) => [200, repo.fields]],
      ["GET", /^\/issues$/, (repo, call) => page(call, sorted(call, inState(call, repo.issues)))],
      ["GET", /^\/issues\/comments$/, (repo, call) => page(call, sorted(call, repo.comments))],
      ["GET", /^\/issues\/events$/, (repo, call) => page(call, repo.events.toReversed())],
      ["GET", /^\/issues\/(\d+)$/, (repo, _, number) => found(repo.issue(number))],
      [
        "GET",
        /^\/issues\/(\d+)\/comments$/,
        (repo, call, number) =>
          repo.issue(number)
            ? page(
                call,
                repo.comments.filter(({ issue_url }) => issue_url.endsWith(`/${number}`)),
              )
            : found(undefined),
      ],
      [
        "POST",
        /^\/issues\/(\d+)\/comments$/,
        (repo, { text }, number) =>
          repo.issue(number)
            ? [201, repo.comment(repo.issue(number), JSON.parse(text).body, github.login)]
            : found(undefined),
      ],
      [
        "PATCH",
        /^\/issues\/comments\/(\d+)$/,
        (repo, { text }, id) => {
          const comment = repo.comments.find((each) => each.id === Number(id));
          const updated_at = new Date(github.now).toISOString().replace(".000", "");
          return found(comment && Object.assign(comment, JSON.parse(text), { updated_at }));
        },
      ],
      ["GET", /^\/pulls\/comments$/, (repo, call) => page(call, sorted(call, repo.reviewComments))],
      ["GET", /^\/pulls\/\d+\/reviews$/, (_, call) => page(call, [])],
      ["GET", /^\/pulls\/(\d+)$/, (repo, _, number) => found(repo.pull(number))],
      ["GET", /^\/activity$/, (repo, call) => page(call, repo.activity.toReversed())],
      [
        "GET",
        /^\/pulls$/,
        (repo, call) => {
          const pulls = inState(call, repo.issues).flatMap(({ number }) => repo.pull(number) ?? []);
          const head = call.query.get("head");
          return page(
            call,
            pulls
              .filter((pull) => !head || pull.head.label === head)
              .toReversed()
              .map(listed),
          );
        },
      ],
      [
        "GET",
        /^\/collaborators\/([^/]+)\/permission$/,
        (_, __, login) => found(login !== "ghost" && { permission: github.permissions[login] ?? "none" }),
      ],
    ],
  };

  function page({ path, query }, items) {
    const size = Math.min(Number(query.get("per_page") ?? 30), pageSize);
    const number = Number(query.get("page") ?? 1);
    const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(number + 1) });
    const link = items.length > number * size ? { link: `<${github.url}${path}?${next}>; rel="next"` } : {};
    return [200, items.slice((number - 1) * size, number * size), link];
  }

  function route(call) {
    if (call.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: "Bad credentials" }];
    if (call.path === "/user") return [200, user(github.login)];
    if (call.path === "/graphql") return [200, github.graphql(JSON.parse(call.text))];
    const [, name = "", rest] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(call.path) ?? [];
    const repo = github.repos[name.toLowerCase()];
    const [, pattern, answer] = github.routes.find(([method, each]) => method === call.method && each.test(rest)) ?? [];
    return repo && answer ? answer(repo, call, ...pattern.exec(rest).slice(1)) : found(undefined);
  }

  const check = failOnFaults(isDescribed && findGitHubFaults);
  const server = await fakeServer(async (call) => {
    const intercepted = await github.intercept?.(call);
    const [status, body, headers] = intercepted ?? route(call);
    // A test intercepts a call in order to give a reply that GitHub should not.
    check(call, intercepted ? undefined : { status, body });
    const etag = `W/"${createHash("sha256")
      .update(JSON.stringify(body ?? null))
      .digest("hex")}"`;
    const isSame = status === 200 && call.headers["if-none-match"] === etag;
    const { method, path, query } = call;
    github.requests.push({ method, path, query, headers: call.headers, status: isSame ? 304 : status });
    const common = { date: new Date(github.now).toUTCString(), etag };
    return isSame ? [304, undefined, common] : [status, body, { ...common, ...headers }];
  });
  for (const name of repos) github.addRepo(name);
  return Object.assign(github, { url: server.url, server, page, app: github.repos[repos[0]] });
}

function inState({ query }, items) {
  const state = query.get("state") ?? "open";
  return items.filter((item) => state === "all" || item.state === state);
}

function sorted({ query }, items) {
  const key = `${query.get("sort") ?? "created"}_at`;
  const rising = items.toSorted((a, b) => a[key].localeCompare(b[key]) || a.id - b.id);
  return query.get("direction") === "desc" ? rising.toReversed() : rising;
}

/** A repository's state, and what people do to it. */
function createRepo(github, name) {
  const [owner] = name.split("/");
  const time = () => new Date(github.now).toISOString().replace(".000", "");
  const made = (by) => ({
    id: ++github.lastId,
    user: user(by),
    author_association: "NONE",
    created_at: time(),
    updated_at: time(),
  });
  const address = (kind, number) => `${github.url}/repos/${name}/${kind}/${number}`;
  const pulls = new Map();
  let lastNumber = 0;
  const change = (issue, event, by, fields, details = {}) => {
    Object.assign(issue, fields, { updated_at: time() });
    repo.events.push({ id: ++github.lastId, event, actor: user(by), created_at: time(), issue, ...details });
  };
  const addComment = (list, issue, by, fields) => {
    issue.updated_at = time();
    list.push({ ...made(by), html_url: `${issue.html_url}#comment-${github.lastId}`, ...fields });
    return list.at(-1);
  };

  const repo = {
    fields: { id: ++github.lastId, name: name.split("/")[1], full_name: name, private: true, owner: { login: owner } },
    issues: [],
    comments: [],
    reviewComments: [],
    events: [],
    activity: [],
    issue: (number) => repo.issues.find((issue) => issue.number === Number(number)),
    pull(number) {
      const { pull_request: isPull, ...shared } = repo.issue(number) ?? {};
      return isPull && { ...shared, ...pulls.get(Number(number)) };
    },

    open({ by = "ann", labels = [], ...fields } = {}) {
      const number = ++lastNumber;
      const html_url = `https://github.com/${name}/issues/${number}`;
      const state = { state: "open", closed_at: null, labels: [] };
      const issue = { ...made(by), number, html_url, title: `Issue ${number}`, body: "", ...state, ...fields };
      repo.issues.push(issue);
      for (const label of labels) repo.label(issue, label, by);
      return issue;
    },
    openPull({ branch = "fix", from = name, ...fields } = {}) {
      const issue = repo.open({ ...fields, pull_request: {} });
      const head = { ref: branch, label: `${from.split("/")[0]}:${branch}`, sha: "a0", repo: { full_name: from } };
      pulls.set(issue.number, {
        head,
        base: { ref: "main", repo: { full_name: name } },
        merged: false,
        merged_at: null,
      });
      return issue;
    },
    label(issue, name, by = "ann") {
      const label = { name, color: "ededed" };
      change(issue, "labeled", by, { labels: [...issue.labels, { id: 1, ...label }] }, { label });
    },
    unlabel(issue, name, by = "ann") {
      const labels = issue.labels.filter((label) => label.name !== name);
      change(issue, "unlabeled", by, { labels }, { label: { name, color: "ededed" } });
    },
    close: (issue, by = "ann") => change(issue, "closed", by, { state: "closed", closed_at: time() }),
    reopen: (issue, by = "ann") => change(issue, "reopened", by, { state: "open", closed_at: null }),
    merge(issue, by = "ann") {
      Object.assign(pulls.get(issue.number), { merged: true, merged_at: time() });
      change(issue, "merged", by);
      repo.close(issue, by);
    },
    comment: (issue, body = "A comment", by = "ann") =>
      addComment(repo.comments, issue, by, { body, issue_url: address("issues", issue.number) }),
    review: (issue, body = "On this line", by = "ann") =>
      addComment(repo.reviewComments, issue, by, { body, pull_request_url: address("pulls", issue.number) }),
    push(branch, after, by = "ann") {
      const heads = [...pulls.values()].map(({ head }) => head).filter(({ label }) => label === `${owner}:${branch}`);
      const moved = { ref: `refs/heads/${branch}`, before: heads[0]?.sha ?? "00", after };
      repo.activity.push({ id: ++github.lastId, activity_type: "push", actor: user(by), timestamp: time(), ...moved });
      for (const head of heads) head.sha = after;
    },
  };
  return repo;
}
