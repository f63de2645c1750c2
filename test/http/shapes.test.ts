import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/router.js";
import { createSite, filled } from "../support/site.js";

const BODIES = {
  answer: { option: 1, text: "Go on" },
  todos: { text: "More", verify: "true" },
  retry: { todo: "d3" },
  drop: { todo: "d2" },
  say: { text: "Darker", quote: "Done", comments: [{ text: "Why?", path: "a", line: 1, side: "old", quote: "-old" }] },
  notify: { text: "Done" },
  ask: { text: "Go on?", options: ["Yes"], rule: "work" },
  do: { text: "Tidy", rule: "work", at: "in 2h" },
  run: { rule: "work" },
  "/api/retry": { failed: true },
  "/api/stop": { rule: "work" },
};

/** A line for each leaf of a value, with its type. */
function shapeOf(path, value) {
  if (Array.isArray(value)) return value.flatMap((item) => shapeOf(`${path}[]`, item));
  if (value === null || typeof value !== "object") return [`${path}: ${value === null ? "null" : typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) => shapeOf(`${path}.${key}`, inner));
}

async function busySite() {
  const site = await createSite({ names: ["work", "other"] });
  const diff = "diff --git a/a b/a\n@@ -1 +1 @@\n-old\n+new\n";
  const { world } = site;
  world.initGit();
  const commit = world.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Work");
  const cloned = { place: { directory: world.project, cloned: true }, clone: { branch: "autoloop/t1", commit } };
  await site.play((play) => {
    const event = { subject: "42", key: "k", actor: "ann", data: { title: "Hello" } };
    play.propose({ why: "It is ready" }, event, { ...cloned, diff, usage: { usd: 1, tokens: 2 } });
    play.round(play.event(), { summary: "Done", events: [{ type: "next" }] });
  });
  const { goals } = site.hub;
  await goals.add("g", { rule: "other", objective: "Go", manual: true });
  await goals.todo("g", "Decide", { mine: true });
  await site.hub.answer("c2", { option: 1 });
  await goals.todo("g", "Decide again", { mine: true, after: ["d1"] });
  await goals.todo("g", "Port it", { verify: "true" });
  await goals.set("g", { manual: false });
  await site.play((play) => play.run({ type: "advance-goals", today: site.engine.today() }));
  await site.hub.stop(goals.show("g").todos[2].task);
  return site;
}

test("every reply of the API still has all that was recorded of it", async () => {
  const site = await busySite();
  const notice = (await site.post("notify", { text: "Read me" })).body;
  BODIES.dismiss = { notices: [{ card: notice.id, version: notice.version }] };
  const shapes = new Set();
  for (const { method, path } of ROUTES.filter((route) => /^\/api\/(?!live|log)/.test(route.path))) {
    const body = method === "GET" ? "" : JSON.stringify(BODIES[path] ?? BODIES[path.split("/").at(-1)] ?? {});
    const { status, text } = await site.call(method, filled(path), site.bearer(), body);
    expect(status, `${path}: ${text}`).toBe(200);
    for (const line of shapeOf(`${method} ${path} `, JSON.parse(text))) shapes.add(line);
  }
  const file = new URL("shapes.txt", import.meta.url);
  if (process.env.RECORD_SHAPES)
    writeFileSync(file, `${[...shapes].toSorted((a, b) => (a < b ? -1 : 1)).join("\n")}\n`);
  const recorded = readFileSync(file, "utf8").trimEnd().split("\n");
  const advice = "This breaks users. If that is meant, run this test with RECORD_SHAPES=1";
  expect(
    recorded.filter((line) => !shapes.has(line)),
    advice,
  ).toEqual([]);
});
