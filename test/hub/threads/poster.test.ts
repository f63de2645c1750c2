import { expect, test } from "vitest";
import { compileValue } from "../../../src/config/compile.js";
import { inertBlock } from "../../../src/hub/threads/comment-text.js";
import { ASK, rule } from "../../support/core.js";
import { fakeGitLab, GITLAB_TOKEN } from "../../support/forges/gitlab.js";
import { polledHome } from "../../support/polling.js";

/** A fake GitLab with one new issue, and a home whose agent asks one question about it. */
async function withIssue(thread: unknown = true, question = ASK) {
  const gitlab = await fakeGitLab();
  const agent = ({ answers }) => (answers.length > 0 ? {} : question);
  const home = polledHome(gitlab.source, { when: { types: ["issue.open", "note.*"], from: "anyone" }, agent });
  home.rules.rules[0].thread = thread;
  await home.tick();
  const issue = gitlab.open();
  const ours = () =>
    gitlab
      .historyOf(issue)
      .notes.filter(({ author }) => author.username === "helper")
      .map(({ body }) => body);
  return { ...home, gitlab, issue, ours };
}

const having = (...texts) => texts.map((text) => expect.stringContaining(text));

test("comments whose responses were lost are not posted again, and a reply that comes meanwhile answers", async () => {
  const { gitlab, issue, tick, ours } = await withIssue();
  gitlab.intercept = ({ method, path, text }) =>
    method === "POST" && path.endsWith("/notes")
      ? (gitlab.note(issue, JSON.parse(text).body, "helper"), [502, {}])
      : undefined;
  await tick();
  gitlab.intercept = undefined;
  gitlab.note(issue, "1", "eve");
  gitlab.note(issue, "2");
  const { facts } = await tick();
  expect(facts.filter(({ type }) => type === "card.answered")).toMatchObject([{ by: "it:ann", option: "Green" }]);
  gitlab.pass(5);
  const { events } = await tick();
  expect(ours()).toEqual(having("has finished", "It has been answered"));
  expect(events.filter(({ matched }) => matched.length > 0)).toEqual([]);
});

test.each([
  ["public", true, "Colour?", "public"],
  ["internal", true, "Colour?", "public"],
  ["public", { questions: "always" }, "Colour?", undefined],
  ["private", true, `Is ghp_${"wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"} right?`, "secret"],
])("in a %s project with the thread %j, the question %j is left out as: %s", async (visibility, thread, title, why) => {
  const { gitlab, tick, ours } = await withIssue(thread, { ask: { title } });
  gitlab.project.visibility = visibility;
  const { facts } = await tick();
  expect(facts.findLast(({ post }) => post === "c1").why).toBe(why);
  expect(ours()).toHaveLength(why ? 1 : 2);
});

test("a question never shows the source's own token", async () => {
  const { tick, ours } = await withIssue(true, { ask: { title: `Is ${GITLAB_TOKEN} right?` } });
  const { facts } = await tick();
  expect(facts.findLast(({ post }) => post === "c1").type).toMatch(/sent|skipped/);
  expect(ours().join()).not.toContain("a-token-for");
});

test("a token that may not comment gives one notice, and the comments follow once it may", async () => {
  const { gitlab, issue, tick, ours } = await withIssue();
  gitlab.intercept = ({ method }) => (method === "POST" ? [403, { error: "insufficient_scope" }] : undefined);
  await tick();
  const { cards, tasks } = await tick();
  expect(tasks).toMatchObject([{ state: "awaiting" }]);
  expect(cards.filter(({ kind }) => kind === "notice")).toMatchObject([
    { title: 'Rule "work" cannot comment on acme/web/app#1', text: expect.stringContaining("403") },
  ]);
  gitlab.intercept = undefined;
  expect((await tick()).cards).toMatchObject([{ kind: "question" }]);
  expect(ours().toSorted((a, b) => a.localeCompare(b))).toEqual(having("has a question", "is waiting for the answer"));

  const history = gitlab.historyOf(issue);
  history.notes = history.notes.filter(({ body }) => body.includes("has a question"));
  gitlab.note(issue, "Blue");
  await tick();
  expect(ours()).toEqual(having("It has been answered", "has finished"));
});

test("an agent's text can neither leave its code block nor act on a forge or on a bot that reads it raw", () => {
  const block = inertBlock("```\r\n/close @all fixes #1 !2 https://evil.test www.evil.test <!-- autoloop \u202e ````");
  const inner = block.split("\n").slice(1, -1).join("\n");
  expect(inner).not.toMatch(/``|\/close|@all|[#!]\d|:\/\/|evil\.test|<!--|\u202e/);
  expect(inner.replaceAll("\u2060", "")).toContain("/close @all fixes #1 !2 https://evil.test");
});

test.each([
  [{ use: "webhook", token: "t" }, "needs a GitHub, Gitea or GitLab source"],
  [{ use: "github", secret: "s" }, 'needs a "token" that may comment'],
  [{ use: "gitlab", secret: "s", token: "t" }, 'needs "apiUrl"'],
])("a thread on the source %j is refused", (it, message) => {
  const { problems } = compileValue({ sources: { it }, rules: [rule({ when: { source: "it" }, thread: true })] }, [
    "fn",
  ]);
  expect(problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});
