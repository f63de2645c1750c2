import { expect, onTestFinished, test } from "vitest";
import { findGitHubFaults } from "../support/forges/api-description.js";
import { fakeGitHub, TOKEN } from "../support/github.js";

function call(line, body?) {
  const [method, target] = line.split(" ");
  const { pathname: path, searchParams: query } = new URL(target, "http://fake");
  return { method, path, query, text: JSON.stringify(body) ?? "" };
}

const MERGE = "PUT /repos/acme/app/pulls/1/merge";
const query = (fields) => call("POST /graphql", { query: `{ repository(owner: "a", name: "b") { ${fields} } }` });
const ok = (body) => ({ status: 200, body });

test.each([
  [/GET \/repos\/acme\/app\/merge_requests is not described/, call("GET /repos/acme/app/merge_requests")],
  [/unknown parameter limit/, call("GET /repos/acme/app/pulls?limit=100")],
  [/state may not be opened/, call("GET /repos/acme/app/pulls?state=opened")],
  [/request must NOT have additional properties Do/, call(MERGE, { Do: "squash" })],
  [/request \/merge_method must be equal to one of/, call(MERGE, { merge_method: "ff" })],
  [/request must have required property 'base'/, call("POST /repos/acme/app/pulls", { head: "fix" })],
  [/reply \/merged must be boolean/, call(MERGE, {}), ok({ merged: "yes" })],
  [/reply must NOT have additional properties is_merged/, call(MERGE, {}), ok({ is_merged: true })],
  [/the status 201 is not described/, call(MERGE, {}), { status: 201, body: {} }],
  [/Cannot query field "mergeTrain"/, query("mergeTrain")],
  [
    /cannot represent value: "ROOT"/,
    query("viewerPermission"),
    ok({ data: { repository: { viewerPermission: "ROOT" } } }),
  ],
  [/does not fit its query/, query("id"), ok({ data: { repository: { id: "1", name: "b" } } })],
])("GitHub's description finds the fault %s", (fault, wrong, reply?) => {
  expect(findGitHubFaults(wrong, reply)).toEqual([expect.stringMatching(fault)]);
});

test("a call that fits has no fault", () => {
  expect(findGitHubFaults(call(MERGE, { sha: "a", merge_method: "squash" }), ok({ merged: true }))).toEqual([]);
});

test("a wrong request to the fake fails its test, although the fake answers it", async ({ task }) => {
  // Hooks run last to first, so this one sees what the fake's hook has found, and takes it back.
  onTestFinished(() => {
    const errors = task.result.errors?.splice(0) ?? [];
    task.result.state = "pass";
    expect(errors).toMatchObject([{ actual: expect.stringContaining("the query has the unknown parameter limit") }]);
  });
  const github = await fakeGitHub();
  await fetch(`${github.url}/repos/acme/app/issues?limit=5`, { headers: { authorization: `Bearer ${TOKEN}` } });
});
