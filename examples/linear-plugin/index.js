// @ts-check
import { defineSource, hmacAuth, readJson, RequestError, shortDigest, z } from "autoloop/plugin";
import { sample } from "./sample.js";

/** Linear's own SDK refuses a request whose timestamp is more than a minute from now. */
const REPLAY_WINDOW_MS = 60_000;
/** The types of workflow state in which an issue needs no more work. */
const CLOSED_STATES = ["completed", "canceled", "duplicate"];
/** The fields that are set while an issue is closed. */
const CLOSING_FIELDS = ["completedAt", "canceledAt", "archivedAt", "trashed"];

// Only what this file reads is described. A rule can filter on all of the payload.
const optionalText = z.string().nullish();
const payloadSchema = z.object({
  type: z.string().min(1),
  action: z.string().min(1),
  actor: z.object({ email: optionalText, name: optionalText }).nullish(),
  data: z
    .looseObject({
      identifier: optionalText,
      state: z.object({ type: optionalText }).nullish().catch(undefined),
      issue: z.object({ identifier: optionalText }).nullish(),
    })
    .nullish(),
  updatedFrom: z.record(z.string(), z.unknown()).nullish(),
});

export default defineSource({
  apiVersion: 1,
  use: "linear",
  settings: z.object({ secret: z.string().min(1).describe("The webhook's signing secret") }),
  secretKeys: ["secret"],
  sample,
  open({ secret }) {
    const findSignatureError = hmacAuth(secret, {
      sender: "Linear",
      fix: "It needs the header Linear-Signature.",
      signatures: (headers) => [headers["linear-signature"]],
    });
    return {
      hook: {
        storedStatus: 200,
        findAuthError: (headers, body) => findSignatureError(headers, body) ?? (body && findReplayError(headers, body)),
        parse: (request) => [toEvent(readJson(request))],
      },
    };
  },
});

/**
 * Checks the timestamp in the body. The one in the header Linear-Timestamp is not signed, so it proves nothing.
 * @param {Record<string, string | undefined>} headers
 * @param {Buffer} body
 */
function findReplayError(headers, body) {
  const { webhookTimestamp } = readJson({ headers, body });
  if (typeof webhookTimestamp !== "number") throw new RequestError('The payload has no "webhookTimestamp".');
  if (Math.abs(Date.now() - webhookTimestamp) <= REPLAY_WINDOW_MS) return undefined;
  return "The request's timestamp is not within a minute of now. Check this machine's clock.";
}

/**
 * @param {Record<string, unknown>} payload
 * @returns {import("autoloop/plugin").PluginEvent}
 */
function toEvent(payload) {
  const { data: known } = payloadSchema.safeParse(payload);
  if (!known) throw new RequestError("The request is not a payload of Linear's.");
  const { type, action, actor, data } = known;
  // The key is made from what is signed, less the time of sending, so that a retry gives the same key.
  const { webhookTimestamp: _sentAt, ...change } = payload;
  return {
    type: `${type.toLowerCase()}.${action}`,
    key: shortDigest(JSON.stringify(change)),
    subject: (type === "Issue" ? data?.identifier : data?.issue?.identifier) ?? undefined,
    subjectState: type === "Issue" ? subjectStateOf(known) : undefined,
    actor: actor?.email ?? actor?.name ?? undefined,
    data: payload,
  };
}

/**
 * Says whether a change has closed or reopened its issue. `updatedFrom` has the old value of each field that changed.
 * @param {z.output<typeof payloadSchema>} payload
 */
function subjectStateOf({ action, data, updatedFrom }) {
  if (action === "remove") return "closed";
  const isClosed = CLOSED_STATES.includes(data?.state?.type ?? "") || CLOSING_FIELDS.some((field) => data?.[field]);
  const before = updatedFrom ?? {};
  if (isClosed) return ["stateId", ...CLOSING_FIELDS].some((field) => field in before) ? "closed" : undefined;
  return action === "restore" || CLOSING_FIELDS.some((field) => before[field]) ? "reopened" : undefined;
}
