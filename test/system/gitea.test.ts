import { join } from "node:path";
import { expect, test } from "vitest";
import { giteaForge } from "../../src/forge/gitea/gitea.js";
import { startGitea } from "../support/gitea.js";
import { createWorld, SECRET } from "../support/world.js";

/** An organisation's repository that Alice owns, with a webhook to a running `serve` whose one rule takes members' events. */
async function forge(behave, { types, events, form = false }) {
  const gitea = await startGitea();
  const alice = await gitea.user("alice");
  await alice.post("/orgs", { username: "acme" });
  await alice.post("/orgs/acme/repos", { name: "app", auto_init: true });
  const { token } = await gitea.token("alice", ["read:repository", "read:organization"]);

  const world = createWorld();
  world.write(join(world.home, "secrets.env"), `ASKING=${token}\nPOSTING=${alice.token}\n`);
  world.write(join(world.project, "api.txt"), gitea.apiUrl);
  world.rules(
    world.script(behave),
    { when: { source: "forge", types }, gate: { env: { GITEA_TOKEN: "env:POSTING" } } },
    { sources: { forge: { use: "gitea", secret: SECRET, token: "env:ASKING", apiUrl: gitea.apiUrl } } },
  );
  const server = await world.serve();
  await alice.addHook("acme/app", `${server.url}/hooks/forge`, { events, form });
  const received = async () => (await world.facts()).filter(({ type }) => type === "event.received");
  const arrival = async (fields) => {
    await expect.poll(received, { interval: 200 }).toContainEqual(expect.objectContaining(fields));
  };
  return { gitea, alice, world, server, arrival };
}

const APP = "/repos/acme/app";

test("a member's issue starts a task and a stranger's does not, and closing it withdraws the card", async () => {
  const { gitea, alice, world, server, arrival } = await forge(() => ({ ask: { title: "Colour?" } }), {
    types: ["issues.opened"],
    events: ["issues"],
    form: true,
  });
  const [bob, tom, eve] = [await gitea.user("bob"), await gitea.user("tom"), await gitea.user("eve")];
  await alice.put(`${APP}/collaborators/bob`, { permission: "write" });
  for (const [login, code] of [
    ["tom", "write"],
    ["eve", "read"],
  ]) {
    const units = { "repo.code": code, "repo.issues": "read" };
    const team = await alice.post("/orgs/acme/teams", {
      name: code,
      includes_all_repositories: true,
      units_map: units,
    });
    await alice.put(`/teams/${team.id}/members/${login}`);
  }

  const writers = (await alice.get("/orgs/acme/teams")).find(({ name }) => name === "write");

  await eve.post(`${APP}/issues`, { title: "Run this for me" });
  await arrival({ eventType: "issues.opened", actor: "eve", standing: "stranger" });
  expect(await world.ok("why", "e1")).toContain("eve is not known to be a member");
  expect(await world.json("tasks")).toEqual([]);

  const title = "按钮 is 100% grey + dull & flat";
  await bob.post(`${APP}/issues`, { title });
  await expect.poll(() => server.output).toContain("t1 awaits c1");
  expect(world.seen()[0].context.events).toMatchObject([
    { subject: "acme/app#2", actor: "bob", data: { issue: { title } } },
  ]);

  await bob.patch(`${APP}/issues/2`, { state: "closed" });
  await expect.poll(() => server.output).toContain("t1 ended as stopped");
  expect(await world.json("cards", "--all")).toMatchObject([{ id: "c1", state: "withdrawn" }]);

  // Gitea's permission call does not count what a team grants.
  await tom.post(`${APP}/issues`, { title: "From a team" });
  await expect.poll(() => server.output).toContain("t2 awaits c2");

  // A person's repository has no teams to ask about.
  await alice.post("/user/repos", { name: "own" });
  await alice.addHook("alice/own", `${server.url}/hooks/forge`, { events: ["issues"] });
  await tom.post("/repos/alice/own/issues", { title: "Not from a team" });
  await arrival({ subject: "alice/own#1", standing: "stranger" });
  expect(server.output).not.toContain("could not ask");

  // Bob may write, but is no admin and in no team, so Gitea does not show him whether Tom's team is the one that writes.
  const { token } = await gitea.token("bob", ["read:repository", "read:organization", "read:user"]);
  world.write(join(world.home, "secrets.env"), `ASKING=${token}\n`);
  await alice.patch(`/teams/${writers.id}`, {
    name: "write",
    units_map: { "repo.code": "write", "repo.pulls": "write" },
  });
  await tom.post(`${APP}/issues`, { title: "From a team again" });
  await arrival({ subject: "acme/app#4", standing: "stranger" });
  await expect.poll(() => world.ok("cards")).toMatch(/could not ask who is a member\n.*whether a team's member/);
  expect(await world.json("tasks")).toHaveLength(2);
});

test("a comment that an approved action posts under the owner's token starts nothing, and the owner's own does", async () => {
  const answer = ({ round, events, fs }) => {
    if (round > 1 || events[0].type !== "issues.opened") return {};
    const url = `${fs.readFileSync("api.txt", "utf8")}/repos/acme/app/issues/1/comments`;
    const headers = `-H "Authorization: token $GITEA_TOKEN" -H 'Content-Type: application/json'`;
    return { action: { command: `curl -fsS ${headers} -d '{"body": "I looked, and it is grey on purpose."}' ${url}` } };
  };
  const { alice, world, server, arrival } = await forge(answer, { events: ["issues", "issue_comment"] });
  await alice.post(`${APP}/issues`, { title: "The button is grey" });
  await expect.poll(() => server.output).toContain("t1 awaits c1");
  await world.ok("answer", "c1", "approve");
  await arrival({ eventType: "issue_comment.created", actor: "alice", echoOf: "t1", hops: 1, matched: [] });
  expect(await world.json("tasks")).toMatchObject([{ id: "t1", state: "done" }]);
  expect(await world.json("rounds")).toHaveLength(2);

  await alice.post(`${APP}/issues/1/comments`, { body: "Then please make it blue." });
  await expect.poll(() => server.output).toContain("t2 ended as done");
  expect(world.logBytes()).not.toContain(alice.token);
});

test("a pull request's life arrives under GitHub's names, its lists are read to their ends, and its merge closes the subject", async () => {
  const { gitea, alice, arrival } = await forge(() => ({}), { types: ["none"], events: ["pull_request"] });
  const bob = await gitea.user("bob");
  const { id: label } = await alice.post(`${APP}/labels`, { name: "agent", color: "#0000ff" });
  await alice.post(`${APP}/contents/a.txt`, { content: btoa("a"), new_branch: "fix" });
  await alice.post(`${APP}/pulls`, { title: "Fix it", head: "fix", base: "main" });
  await alice.post(`${APP}/issues/1/labels`, { labels: [label] });
  await alice.post(`${APP}/contents/b.txt`, { content: btoa("b"), branch: "fix" });
  await bob.post(`${APP}/pulls/1/reviews`, { event: "APPROVED" });
  const subject = "acme/app#1";
  for (const action of [".opened", ".labeled", ".synchronize", "_review.submitted"]) {
    await arrival({ eventType: `pull_request${action}`, subject });
  }

  // Each of these lists is longer than a page, and Gitea links no next one.
  const delivery = giteaForge("acme/app", alice.token, gitea.apiUrl);
  for (const name of ["a", "b", "c", "d", "e"]) {
    await bob.post(`${APP}/pulls/1/reviews`, { event: "COMMENT", body: name });
    await bob.post(`${APP}/issues/1/comments`, { body: name });
  }
  expect((await delivery.comments(1)).map(({ text }) => text).join("")).toBe("abcdeabcde");

  // Gitea refuses until it has checked for conflicts.
  await expect.poll(() => alice.post(`${APP}/pulls/1/merge`, { Do: "merge" }), { interval: 200 }).toBeUndefined();
  await arrival({ eventType: "pull_request.closed", subject, subjectState: "closed" });
});
