import { expect, test } from "vitest";
import { gitHubForge } from "../../src/forge/github/github.js";
import { fakeGitHub, TOKEN } from "../support/github.js";
import { fakeServer } from "../support/servers.js";

async function connect(runs = []) {
  const github = await fakeGitHub();
  github.routes.push(
    ["GET", /\/status$/, () => [200, { statuses: [] }]],
    ["GET", /\/check-runs$/, () => [200, { check_runs: runs }]],
    ["GET", /^\/pulls\/\d+\/(reviews|comments)$/, () => [200, []]],
    ["GET", /^\/issues\/\d+\/comments$/, (repo, call) => github.page(call, repo.comments)],
  );
  return { github, forge: gitHubForge("acme/app", TOKEN, github.url) };
}

const job = (id, conclusion) => ({
  id,
  name: `job ${id}`,
  status: "completed",
  conclusion,
  app: { slug: "github-actions" },
});

test("a look that finds no change uses none of the quota, and misses no page that is new", async () => {
  const { github, forge } = await connect([job(1, "success")]);
  const pull = github.app.openPull();
  github.app.push("fix", "a".repeat(40));
  const look = async () => [await forge.read(1), await forge.checks("a"), await forge.comments(1)];
  github.app.comment(pull);
  const first = await look();
  github.requests.length = 0;
  expect(await look()).toEqual(first);
  expect(github.requests.map(({ status }) => status)).toEqual(Array(6).fill(304));

  for (let count = 1; count < 100; count += 1) github.app.comment(pull);
  expect(await forge.comments(1)).toHaveLength(100);
  github.app.comment(pull);
  expect(await forge.comments(1)).toHaveLength(101);
});

test("a failed job comes with its log up to the error, which is fetched once and without the token", async () => {
  const { github, forge } = await connect([job(1, "success"), job(2, "failure"), job(3, "failure")]);
  const lines = [
    ...Array(5000).fill("installing"),
    "\u001B[31mexpected 2\u001B[0m",
    "##[error]Exit code 1",
    "Cleaning",
  ];
  const downloads = [];
  const storage = await fakeServer(({ headers, response }) => {
    downloads.push(headers.authorization);
    response.end(lines.map((line) => `2020-02-02T00:00:00.1234567Z ${line}\n`).join(""));
  });
  github.routes.push(["GET", /^\/actions\/jobs\/[12]\/logs$/, () => [302, {}, { location: storage.url }]]);
  await forge.checks("a");
  expect(await forge.checks("a")).toMatchObject([
    { state: "passed", summary: undefined },
    { state: "failed", summary: expect.stringMatching(/^(installing\n)+expected 2\n##\[error\]Exit code 1$/) },
    { state: "failed", summary: expect.stringMatching(/^The job.s log could not be read: GitHub answered 404/) },
  ]);
  expect(downloads).toEqual([undefined]);
});

test("a refusal names its cause", async () => {
  const { github, forge } = await connect();
  const errors = [{ resource: "PullRequest", code: "custom", message: "No commits between main and fix" }];
  github.routes.unshift(
    ["POST", /^\/pulls$/, () => [422, { message: "Validation Failed", errors }]],
    ["GET", /\/check-runs$/, () => [403, { message: "Resource not accessible by personal access token" }]],
  );
  await expect(forge.open({ branch: "fix", base: "main", title: "Fix", body: "" })).rejects.toThrow(/No commits betw/);
  await expect(forge.checks("a")).rejects.toThrow(/may not read check runs.*classic/);
});
