import { expect, test } from "vitest";
import { createForge } from "../../../src/forge/kinds.js";
import { polledHome } from "../../support/polling.js";
import { fakeServer } from "../../support/servers.js";

// The system tests poll a real Gitea. This fake plays only an organisation that hides a team member's rights.
test("a sender whose standing Gitea hides counts as a stranger, with a notice, and holds up nobody", async () => {
  const time = "2020-02-02T00:00:00Z";
  const issues = [];
  const replies = {
    "/repos/acme/app": () => [200, { id: 1, full_name: "acme/app" }],
    "/repos/acme/app/issues": () => [200, issues],
    "/repos/acme/app/issues/1": () => [200, issues[0]],
    "/repos/acme/app/issues/2": () => [200, issues[1]],
    "/repos/acme/app/collaborators/tom/permission": () => [403, {}],
    "/repos/acme/app/collaborators/ann/permission": () => [200, { permission: "write" }],
    "/repos/acme/app/assignees": () => [200, [{ login: "tom" }]],
    "/repos/acme/app/teams": () => [200, [{ id: 1, units_map: { "repo.code": "read" } }]],
  };
  const api = await fakeServer(({ path }) => [
    ...(replies[path]?.() ?? [200, []]),
    { date: new Date(time).toUTCString() },
  ]);
  const source = { use: "gitea", poll: "60s", repos: ["acme/app"], token: "a-long-token", apiUrl: api.url };
  const { tick } = polledHome(source, { when: { types: ["none"] } });
  await tick();
  for (const [index, login] of ["tom", "ann"].entries())
    issues.push({ id: index + 1, number: index + 1, user: { id: 5, login }, created_at: time, updated_at: time });
  const { events, cards, trouble } = await tick();
  expect(events.map(({ actor, standing }) => `${actor} ${standing}`)).toEqual(["tom stranger", "ann member"]);
  expect([cards, trouble]).toMatchObject([[{ kind: "notice" }], undefined]);
});

test.each([
  ["has no teams", [405, {}], "member"],
  ["has a team that may write", [200, [{ units_map: { "repo.code": "write", "repo.issues": "write" } }]], "member"],
  ["lets a team edit issues", [200, [{ units_map: { "repo.code": "read", "repo.issues": "write" } }]], "stranger"],
  ["lets a team edit pull requests", [200, [{ units_map: { "repo.pulls": "write" } }]], "stranger"],
  ["hides its teams", [403, {}], "stranger"],
])("a member's edited comment in a repository that %s, %j, is a %s's", async (_, teams, standing) => {
  const [time, later] = ["2020-02-02T00:00:00Z", "2020-02-02T00:00:01Z"];
  const comments = [];
  const replies = {
    "/repos/acme/app": [200, { id: 1, full_name: "acme/app" }],
    "/repos/acme/app/issues/comments": [200, comments],
    "/repos/acme/app/issues/1/comments": [200, comments],
    "/repos/acme/app/issues/1": [200, { id: 1, number: 1 }],
    "/repos/acme/app/collaborators/ann/permission": [200, { permission: "write" }],
    "/repos/acme/app/teams": teams,
  };
  const api = await fakeServer(({ path }) => [...(replies[path] ?? [200, []]), { date: new Date(time).toUTCString() }]);
  const source = { use: "gitea", poll: "60s", repos: ["acme/app"], token: "a-long-token", apiUrl: api.url };
  const { tick } = polledHome(source, { when: { types: ["none"] } });
  await tick();
  const made = { user: { id: 5, login: "ann" }, issue_url: "/issues/1", created_at: time };
  comments.push(
    { ...made, id: 1, body: "Mine", updated_at: time },
    { ...made, id: 2, body: "Whose?", updated_at: later },
  );
  expect((await tick()).events.map((event) => `${event.type} ${event.standing}`)).toEqual([
    "issue_comment.created member",
    `issue_comment.created ${standing}`,
    `issue_comment.edited ${standing}`,
  ]);
  const heard = await createForge({ forge: "gitea", apiUrl: api.url }, "acme/app", source.token).comments(1);
  expect(heard.map(({ text }) => text)).toEqual(standing === "member" ? ["Mine", "Whose?"] : ["Mine"]);
});
