import { expect, test } from "vitest";
import { exampleOf } from "../../support/github.js";
import { polledGitHub } from "../../support/polling.js";

/** A polled GitHub whose fake also has reviews, and the GraphQL query for edits. */
async function withRevisions(options = {}) {
  const home = await polledGitHub(options);
  const { github } = home;
  const [reviews, edits] = [[], new Map()];
  const time = () => new Date(github.now).toISOString();
  github.routes.unshift(["GET", /^\/pulls\/\d+\/reviews$/, (_, call) => github.page(call, reviews)]);
  github.intercept = ({ path, text }) => {
    if (path !== "/graphql") return undefined;
    const nodes = JSON.parse(text).variables.ids.map((id) => (id === "gone" ? null : { id, ...edits.get(id) }));
    const errors = nodes.includes(null) ? [{ type: "NOT_FOUND", message: "Could not resolve to a node" }] : undefined;
    return [200, { data: { nodes }, errors }];
  };
  const touch = (item, node_id = `N${item.id}`) => {
    github.pass(5);
    return Object.assign(item, { node_id, updated_at: time() });
  };
  return {
    ...home,
    touch,
    edit: (item, body, login = "ann", __typename = "User") => {
      Object.assign(touch(item), { body });
      edits.set(item.node_id, { body, lastEditedAt: time(), editor: login && { login, __typename } });
    },
    review: (pull, state, body = "") => {
      touch(pull);
      reviews.push({
        id: ++github.lastId,
        user: { login: "ann" },
        state,
        body,
        ...(state !== "PENDING" && { submitted_at: time() }),
      });
      return reviews.at(-1);
    },
  };
}

const keysOf = (data) => Object.keys(data).filter((key) => !["installation", "organization"].includes(key));

test("reviews and edits come once, in order, from who made them, and with the keys of GitHub's example webhooks", async () => {
  const { github, app, tick, edit, review, touch } = await withRevisions({ pageSize: 2 });
  const [issue, pull] = [app.open(), app.openPull()];
  const [comment, line, reacted, deleted] = [
    app.comment(issue),
    app.review(pull),
    app.comment(issue),
    app.comment(issue),
  ];
  await tick();
  github.pass(7200);
  review(pull, "CHANGES_REQUESTED", "Not so");
  review(pull, "PENDING", "A draft");
  review(pull, "APPROVED");
  edit(comment, "@helper, please", "eve");
  edit(line, "On that line", "stale", "Bot");
  edit(issue, "New text", null);
  touch(reacted);
  touch(deleted, "gone");
  const rename = { from: "Issue 2", to: "Better" };
  app.events.push({
    id: ++github.lastId,
    event: "renamed",
    actor: { login: "root" },
    created_at: deleted.updated_at,
    issue: pull,
    rename,
  });

  const { events, trouble } = await tick();
  expect(trouble).toBeUndefined();
  expect(events).toMatchObject([
    {
      type: "pull_request_review.submitted",
      standing: "member",
      data: { review: { state: "changes_requested", body: "Not so" } },
    },
    { type: "pull_request_review.submitted", subject: "acme/app#2", data: { review: { state: "approved" } } },
    {
      type: "issue_comment.edited",
      actor: "eve",
      standing: "stranger",
      data: { comment: { body: "@helper, please" } },
    },
    { type: "pull_request_review_comment.edited", actor: "stale[bot]", standing: "bot" },
    { type: "issues.edited", actor: "ghost", standing: "stranger", data: { issue: { body: "New text" } } },
    {
      type: "pull_request.edited",
      actor: "root",
      data: { changes: { title: { from: "Issue 2" } }, pull_request: { title: "Better" } },
    },
  ]);
  // The examples have no edited pull request.
  for (const { type, data } of events.slice(0, -1))
    expect(keysOf(data).toSorted(), type).toEqual(keysOf(exampleOf(...type.split("."))).toSorted());

  touch(pull);
  edit(comment, "Never mind");
  expect((await tick()).lines).toEqual(["issue_comment.edited acme/app#1"]);
});

test("the edit of a review comes once, and an edit of its draft does not come", async () => {
  const { github, app, tick, edit, review, touch } = await withRevisions();
  const pull = app.openPull();
  const [old, draft] = [review(pull, "COMMENTED", "Hm"), review(pull, "PENDING")];
  await tick();
  github.pass(7200);
  edit(old, "@helper, rename it", "root");
  edit(draft, "Second thoughts");
  Object.assign(draft, { state: "COMMENTED", submitted_at: touch(pull).updated_at });

  expect((await tick()).events).toMatchObject([
    { type: "pull_request_review.edited", actor: "root", data: { review: { id: old.id, body: "@helper, rename it" } } },
    { type: "pull_request_review.submitted", data: { review: { body: "Second thoughts" } } },
  ]);
  touch(pull);
  expect((await tick()).lines).toEqual([]);
});

test("an edit is not lost when GraphQL fails, and a token that may not use GraphQL still gets all else", async () => {
  const { github, app, tick, edit } = await withRevisions();
  const issue = app.open();
  edit(issue, "New text");
  const working = github.intercept;
  github.intercept = ({ path }) => (path === "/graphql" ? [502, {}] : undefined);
  expect(await tick()).toMatchObject({ lines: [], trouble: expect.stringContaining("502") });
  github.intercept = working;
  expect((await tick()).lines).toEqual(["issues.opened acme/app#1", "issues.edited acme/app#1"]);

  edit(issue, "Newer text");
  app.close(issue);
  github.intercept = ({ path }) => (path === "/graphql" ? [403, { message: "Not accessible" }] : undefined);
  expect(await tick()).toMatchObject({ lines: ["issues.closed acme/app#1"], trouble: undefined });
});
