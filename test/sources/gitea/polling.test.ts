import { expect, test } from "vitest";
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
