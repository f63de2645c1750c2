// @ts-check
// Plays Linear for `autoloop plugin test`.
import { createHmac } from "node:crypto";

/** @param {string} note */
function issueCreated(note) {
  return {
    type: "Issue",
    action: "create",
    createdAt: "2026-03-01T10:00:00.000Z",
    actor: { id: "3f1c", type: "user", name: "Ann", email: "ann@example.com" },
    data: { id: "9a7e", identifier: "ENG-7", title: "No colour", description: note, state: { type: "unstarted" } },
    webhookTimestamp: Date.now(),
  };
}

/** @type {import("autoloop/plugin").SourceSample} */
export const sample = {
  settings: { secret: "a-made-up-signing-secret" },
  proof: "linear-signature",
  headers: (body, secret) => ({ "linear-signature": createHmac("sha256", secret).update(body).digest("hex") }),
  payload: issueCreated,
  type: "issue.create",
  get unknown() {
    return { type: "Cycle", action: "pondered", webhookTimestamp: Date.now() };
  },
  replayWindowMs: 60_000,
};
