import { expect, test } from "vitest";
import { fakeGitLab } from "../../support/forges/gitlab.js";
import { polledHome } from "../../support/polling.js";
import { gitlabIssue, openKind } from "../../support/senders.js";

async function polledGitLab(before?) {
  const gitlab = await fakeGitLab();
  const old = before?.(gitlab);
  gitlab.pass(5);
  const home = polledHome(gitlab.source, { when: { types: ["none"] } });
  expect((await home.tick()).lines).toEqual([]);
  return { ...home, gitlab, old };
}

test("an issue's and a merge request's changes come once and in order, as they were then, and from who made them", async () => {
  const { gitlab, tick, old } = await polledGitLab((fake) => fake.open());
  const request = gitlab.open("merge_requests", "eve");
  let note;
  const steps = [
    () => gitlab.label(old, "add", ["bug", "agent"]),
    () => (note = gitlab.note(old, "Hello", "eve")),
    () => gitlab.edit(old, note, "@helper", "ann"),
    () => gitlab.label(old, "remove", ["bug"]),
    () => gitlab.note(old, "changed the description", "eve", { system: true }),
    () => gitlab.note(old, "mentioned in issue #4", "eve", { system: true }),
    () => gitlab.become(old, "closed"),
    () => gitlab.become(old, "reopened"),
    () => gitlab.note(request, "On this line", "ann", { type: "DiffNote", position: { new_path: "a.ts" } }),
    () => gitlab.note(request, "approved this merge request", "eve"),
    () => gitlab.note(request, "approved this merge request", "ann", { system: true }),
    () => gitlab.become(request, "merged"),
  ];
  for (const step of steps) {
    gitlab.pass(5);
    step();
  }
  const { events } = await tick();
  expect(events.map(({ type, subject, standing }) => `${type} ${subject.slice(12)} ${standing}`)).toEqual([
    "merge_request.open !1 stranger",
    "issue.update #1 member",
    "note.create #1 stranger",
    "note.update #1 member",
    "issue.update #1 member",
    "issue.update #1 stranger",
    "issue.close #1 member",
    "issue.reopen #1 member",
    "note.create !1 member",
    "note.create !1 stranger",
    "merge_request.approved !1 member",
    "merge_request.merge !1 member",
  ]);
  const titles = (labels) => labels.map(({ title }) => title).toSorted();
  const { previous, current } = events[1].data.changes.labels;
  expect([titles(previous), titles(current), titles(events[4].data.labels)]).toEqual([[], ["agent", "bug"], ["agent"]]);
  expect(events[0].data.object_attributes.state).toBe("opened");
  expect(events[3].data).toMatchObject({
    object_attributes: { note: "@helper", noteable_type: "Issue" },
    issue: { iid: 1 },
  });
  expect(events[6]).toMatchObject({ subjectState: "closed", data: { object_attributes: { state: "closed" } } });
  expect(events[8].data.object_attributes).toMatchObject({ type: "DiffNote", position: { new_path: "a.ts" } });
  expect(JSON.stringify(events)).not.toContain("the-runners-token");
  expect((await tick()).facts).toEqual([]);
});

test("a comment that does not move its issue's time is seen, a reaction is no edit, and a settled issue is not read", async () => {
  const { gitlab, rules, open } = await polledGitLab();
  rules.sources.it.poll = "1ms";
  const hub = await open("all");
  await hub.engine.begin();
  const types = () => hub.events().map(({ type }) => type);
  const nextPolls = async () => {
    gitlab.requests.length = 0;
    await expect.poll(() => gitlab.requests.filter((each) => each.endsWith("/issues")).length).toBeGreaterThan(2);
  };
  const issue = gitlab.open();
  await expect.poll(types).toEqual(["issue.open"]);
  gitlab.pass(50);
  await nextPolls();
  const note = gitlab.note(issue, "Hello");
  await expect.poll(types).toEqual(["note.create", "issue.open"]);

  gitlab.pass(5);
  gitlab.edit(issue, note, "Hello");
  gitlab.pass(60);
  await nextPolls();
  await nextPolls();
  expect(gitlab.requests.filter((each) => each.includes("/issues/"))).toEqual([]);
  expect(types()).toHaveLength(2);
});

test("each push to a merge request comes once, with its pusher and its heads, and a comment cannot fake one", async () => {
  const { gitlab, tick, old } = await polledGitLab((fake) => fake.open("merge_requests"));
  const heads = ["a", "b", "c"].map((digit) => digit.repeat(40));
  const versions = heads.map((head_commit_sha, id) => ({ id, head_commit_sha }));
  gitlab.routes.push(["GET", /^\/merge_requests\/1\/versions$/, (_, call) => gitlab.page(call, versions)]);
  const link = (id) =>
    `[Compare with previous version](/acme/-/merge_requests/1/diffs?diff_id=${id}&start_sha=${heads[id - 1]})`;
  const noteOf = (id) => `added 1 commit\n\n<ul><li>abc - ${link(2)}</li></ul>\n\n${link(id)}`;
  gitlab.pass(100);
  gitlab.note(old, noteOf(1), "ann", { system: true });
  gitlab.note(old, noteOf(2), "eve", { system: true });
  gitlab.note(old, noteOf(2), "eve");
  old.sha = heads[2];
  const pushed = (from, id) => ({ object_attributes: { oldrev: from, last_commit: { id } } });
  expect((await tick()).events).toMatchObject([
    { type: "merge_request.update", actor: "ann", data: pushed(heads[0], heads[1]) },
    { type: "merge_request.update", actor: "eve", data: pushed(heads[1], heads[2]) },
    { type: "note.create" },
  ]);
  expect((await tick()).facts).toEqual([]);
});

test("nothing is lost or repeated, whichever request of a poll fails", async () => {
  const { gitlab, tick } = await polledGitLab();
  const lines = [];
  for (let failing = 0; failing < 10; failing += 1) {
    gitlab.pass(3600);
    gitlab.open();
    let left = failing;
    gitlab.intercept = () => (left-- === 0 ? [502, {}] : undefined);
    lines.push(...(await tick()).lines);
  }
  gitlab.intercept = undefined;
  lines.push(...(await tick()).lines);
  expect(lines).toEqual(Array.from({ length: 10 }, (_, index) => `issue.open acme/web/app#${index + 1}`));
});

test("a project without merge requests is polled, and one that cannot be seen gives a notice", async () => {
  const { gitlab, tick } = await polledGitLab();
  gitlab.project.merge_requests_enabled = false;
  gitlab.intercept = ({ path }) => (path.endsWith("/merge_requests") ? [403, {}] : undefined);
  gitlab.open();
  expect(await tick()).toMatchObject({ lines: ["issue.open acme/web/app#1"], trouble: undefined });
  gitlab.intercept = () => [404, { message: "404 Project Not Found" }];
  expect(await tick()).toMatchObject({ trouble: expect.stringContaining("404"), cards: [{ kind: "notice" }] });
});

test.each([
  [gitlabIssue(), true],
  [gitlabIssue({ action: "update", changes: { labels: {} } }), true],
  [gitlabIssue({ action: "update", changes: { assignees: {} } }), false],
  [gitlabIssue({ kind: "note", action: "create", issue: { iid: 3 } }), true],
  [gitlabIssue({ kind: "note", action: "create" }), false],
  [gitlabIssue({ kind: "pipeline", action: null, merge_request: { iid: 3 } }), false],
  [gitlabIssue({ project: { path_with_namespace: "acme/other" } }), false],
])("a source with a webhook too leaves to the poll only what the poll sees (%#)", (payload, isPolled) => {
  const source = openKind("gitlab", { secret: "s", token: "t", poll: "1m", repos: ["Acme/Web/App"] });
  expect(source.poller.covers(source.read(payload)[0])).toBe(isPolled);
});
