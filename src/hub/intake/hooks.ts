import { findSource } from "../../core/rules/queries.js";
import type { SourceAdapter, WebhookRequest } from "../../sources/source.js";
import { KeyedQueue } from "../../system/keyed-queue.js";
import { createTickCache } from "../../system/tick-cache.js";
import { AutoloopError } from "../../text/errors.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { backlogOf, BACKLOG_FULL } from "./backlog.js";
import type { IntakeDeps } from "./deps.js";
import { requestPoll } from "./poll-requests.js";
import type { EventReceipt } from "./receipts.js";
import { recordEvents, withStanding } from "./record-events.js";
import { openSource, type OpenSource } from "./sources.js";

export type HookResult =
  | { kind: "stored"; receipts: EventReceipt[]; status?: 200 }
  | { kind: "unknown-source" | "unauthentic" | "malformed" | "busy" | "unavailable"; message: string };

export interface HookBody {
  body: Buffer;
  /** The body before decompression, if the request had a Content-Encoding. */
  packed?: Buffer;
}

const openSources = createTickCache<OpenSource | undefined>();
const recordingQueue = new KeyedQueue<SourceAdapter>();

/**
 * Authenticates a webhook and records its events. The body is read only if the headers pass the source's first check,
 * and it is parsed only once the whole request is authenticated.
 */
export async function receiveHook(
  deps: IntakeDeps,
  name: string,
  headers: WebhookRequest["headers"],
  readBody: () => Promise<HookBody>,
): Promise<HookResult> {
  const intake = openSources(`${deps.machine.hub}/${name}`, () => {
    const source = findSource(deps.store.state, name);
    return source && openSource(source, deps.machine.secrets);
  });
  if (!intake) return { kind: "unknown-source", message: 'No such source. Declare it under "sources" in the rules.' };
  if ("problem" in intake) return { kind: "unavailable", message: `${intake.problem}.` };
  const { hook } = intake;
  if (!hook) return { kind: "unknown-source", message: "This source polls, and takes no requests." };

  // A plugin's check can itself fail.
  const authenticate = async (signed?: Buffer): Promise<HookResult | undefined> => {
    try {
      const message = await hook.findAuthError(headers, signed);
      return message ? { kind: "unauthentic", message } : undefined;
    } catch (error) {
      return refusalFor(error);
    }
  };
  const headerRefusal = await authenticate();
  if (headerRefusal) return headerRefusal;
  const { body, packed } = await readBody();
  // A sender may sign the body before or after compressing it. Either signature proves that it has the secret.
  let bodyRefusal = await authenticate(body);
  if (bodyRefusal && packed) bodyRefusal = await authenticate(packed);
  if (bodyRefusal) return bodyRefusal;

  const backlog = backlogOf(deps);
  const turn = backlog.enter(body.length);
  if (!turn) return { kind: "busy", message: BACKLOG_FULL };
  try {
    if (turn !== true) await turn;
    const parsed = hook.parse({ headers, body });
    const events = parsed.filter((event) => !intake.poller?.covers?.(event));
    if (events.length < parsed.length) requestPoll(deps.store, name);
    if (!intake.lookUpStanding)
      return {
        kind: "stored",
        receipts: await recordEvents(deps, name, events, intake.secrets),
        status: hook.storedStatus,
      };
    // The look-ups of several requests run in parallel, but the requests are recorded in order of arrival. Otherwise an
    // issue's closing could be recorded before its opening.
    const lookUp = withStanding(deps, name, intake, events).then(
      (known) => ({ known, error: undefined }),
      // A forge does not send a webhook again, so after a failed look-up the events are stored as they came.
      (error: unknown) => ({ known: events, error: maskedErrorMessage(error, intake.secrets) }),
    );
    const receipts = await recordingQueue.run(intake, async () => {
      const { known, error } = await lookUp;
      const report = error === undefined ? undefined : ({ type: "report-look-up", source: name, error } as const);
      return recordEvents(deps, name, known, intake.secrets, report);
    });
    return { kind: "stored", receipts };
  } catch (error) {
    return refusalFor(error);
  } finally {
    backlog.leave(body.length);
  }
}

function refusalFor(error: unknown): HookResult {
  if (!(error instanceof AutoloopError)) throw error;
  if (error.kind !== "usage") return { kind: "unavailable", message: error.message };
  const message = error.message.endsWith(".") ? error.message : `The request is ${error.message}.`;
  return { kind: "malformed", message };
}
