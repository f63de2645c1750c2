import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { valuesAt } from "../../src/core/rules/filter.js";
import { Store } from "../../src/store/store.js";
import { startGitea } from "../support/gitea.js";
import { createWorld, SECRET } from "../support/world.js";

const APP = "/repos/alice/app";
const PATHS = `action is_pull number repository.full_name sender.login issue.number issue.title issue.body issue.state
  issue.labels.name changes.title.from comment.id comment.body pull_request.number pull_request.head.sha
  pull_request.state pull_request.merged review.state review.body`.split(/\s+/);

test("polling a real Gitea gives the events that its webhook delivers, and a source with both gets each once", async () => {
  const gitea = await startGitea();
  const [alice, bob, eve] = [await gitea.user("alice"), await gitea.user("bob"), await gitea.user("eve")];
  await alice.post("/user/repos", { name: "app", auto_init: true });
  await alice.put(`${APP}/collaborators/bob`, { permission: "write" });
  const label = await alice.post(`${APP}/labels`, { name: "agent", color: "#ffffff" });
  await bob.post(`${APP}/contents/a.txt`, { content: btoa("a\n"), new_branch: "fix" });

  const world = createWorld();
  const hooked = { use: "gitea", token: alice.token, apiUrl: gitea.apiUrl, secret: SECRET };
  const polled = { ...hooked, secret: undefined, poll: "100ms", repos: ["alice/app"] };
  // The source with both polls so rarely that only its webhook can make it poll.
  const sources = { hooked, polled, both: { ...polled, secret: SECRET, poll: "1h" } };
  const rules = Object.keys(sources).map((source) => ({
    name: source,
    when: { source, types: ["none"] },
    to: "idle",
    cwd: world.project,
  }));
  world.write(
    `${world.home}/rules.json`,
    JSON.stringify({ sources, rules, agents: { idle: { use: "command", command: "true" } } }),
  );
  const server = await world.serve();
  const store = new Store(`${world.home}/log.db`);
  await expect.poll(() => ["polled", "both"].every((name) => store.state.find("sources", name))).toBe(true);
  const events = ["issues", "issue_comment", "pull_request", "pull_request_review"];
  for (const name of ["hooked", "both"]) await alice.addHook("alice/app", `${server.url}/hooks/${name}`, { events });

  const seen = (source) =>
    store.tables
      .select("events", "WHERE source = ? ORDER BY id", source)
      .map(({ seq, type, subject, standing, subjectState }) => {
        const values = PATHS.map((path) => [
          path,
          valuesAt(store.log.body(seq), path).filter((value) => value !== null),
        ]);
        return { type, subject, standing, subjectState, ...Object.fromEntries(values) };
      });
  const LINE = "pull_request_review_comment.created";
  const likeHooked = (source) => seen(source).filter(({ type }) => type !== LINE);
  let count = 0;
  const step = async (act) => {
    const result = await act();
    count += 1;
    await expect
      .poll(() => [seen("hooked").length, likeHooked("polled").length], { interval: 50 })
      .toEqual([count, count]);
    return result;
  };

  await step(() => eve.post(`${APP}/issues`, { title: "Grey", body: "It is grey" }));
  await step(() => bob.post(`${APP}/issues/1/labels`, { labels: [label.id] }));
  await step(() => eve.patch(`${APP}/issues/1`, { body: "It is very grey" }));
  await step(() => bob.patch(`${APP}/issues/1`, { title: "Too grey" }));
  const comment = await step(() => bob.post(`${APP}/issues/1/comments`, { body: "Yes" }));
  await step(() => bob.delete(`${APP}/issues/1/labels/${label.id}`));
  await step(() => bob.patch(`${APP}/issues/1`, { state: "closed" }));
  await step(() => eve.patch(`${APP}/issues/1`, { state: "open" }));
  await step(() => bob.post(`${APP}/pulls`, { title: "Blue", head: "fix", base: "main" }));
  await step(() => bob.post(`${APP}/contents/b.txt`, { content: btoa("b\n"), branch: "fix" }));
  await step(() => eve.post(`${APP}/issues/2/comments`, { body: "Nice" }));
  // Gitea's times have whole seconds, so an edit shows only if it is made in a later one.
  await sleep(Math.max(Date.parse(comment.created_at) + 1000 - Date.now(), 0));
  await step(() => bob.patch(`${APP}/issues/comments/${comment.id}`, { body: "Yes, @helper" }));
  const comments = [1, 2, 3, 4].map((number) => ({ path: "a.txt", body: `Line ${number}`, new_position: 1 }));
  const draft = await alice.post(`${APP}/pulls/2/reviews`, { body: "A draft", comments });
  await step(() => alice.post(`${APP}/pulls/2/reviews/${draft.id}`, { body: "Not yet", event: "REQUEST_CHANGES" }));
  await step(() => alice.post(`${APP}/pulls/2/reviews`, { body: "Good", event: "APPROVED" }));
  await step(() => alice.post(`${APP}/pulls/2/merge`, { Do: "merge" }));

  expect(likeHooked("polled")).toEqual(seen("hooked"));
  const lines = seen("polled").flatMap((event) => (event.type === LINE ? event["comment.body"] : []));
  expect(lines.toSorted((a, b) => a.localeCompare(b))).toEqual(comments.map(({ body }) => body));
  const kinds = (source) =>
    seen(source)
      .map(({ type, subject }) => `${type} ${subject}`)
      .toSorted();
  await expect.poll(() => kinds("both")).toEqual(kinds("polled"));
  expect((await world.json("status")).sources.flatMap(({ error }) => error ?? [])).toEqual([]);
  store.close();
});
