import { expect, test } from "vitest";
import { serveSource } from "../../src/contracts/webhook-site.js";
import { addPlugin } from "../../src/operations/plugins.js";
import { subjectOf } from "../support/contracts.js";
import { LINEAR, linearRequest } from "../support/plugins.js";
import { SECRET } from "../support/world.js";

test("the Linear example gives an issue and its comments one subject, which closes and reopens", async () => {
  const subject = subjectOf("linear");
  await addPlugin(subject.home, LINEAR, new AbortController().signal);
  const { send, event } = await serveSource(subject, { secret: SECRET });
  const update = (data, updatedFrom) => ({ action: "update", data, updatedFrom });
  const done = { state: { type: "completed" }, completedAt: "2026-03-02" };
  const cases = [
    [{}, "issue.create", undefined],
    [{ type: "Comment", data: { identifier: undefined, issue: { identifier: "ENG-7" } } }, "comment.create", undefined],
    [update({ state: { type: "started" } }, { stateId: "a", startedAt: null }), "issue.update", undefined],
    [update(done, { stateId: "b", completedAt: null }), "issue.update", "closed"],
    [update(done, { title: "Old" }), "issue.update", undefined],
    [update({ completedAt: null }, { stateId: "c", completedAt: "2026-03-02" }), "issue.update", "reopened"],
    [update({ state: { type: "canceled" } }, { stateId: "d" }), "issue.update", "closed"],
    [{ action: "remove" }, "issue.remove", "closed"],
  ];
  for (const [fields, type, subjectState] of cases) {
    const { headers, body } = linearRequest(fields);
    const stored = event((await send(headers, body)).body.events[0].id);
    expect([stored.type, stored.subject, stored.subjectState]).toEqual([type, "ENG-7", subjectState]);
  }

  // The header's timestamp is not signed, so it cannot freshen a captured request.
  const { headers, body } = linearRequest({ webhookTimestamp: Date.now() - 61_000 });
  expect((await send({ ...headers, "linear-timestamp": String(Date.now()) }, body)).status).toBe(401);
});
