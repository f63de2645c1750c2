import type { z } from "zod";
import type { EventInput } from "../core/events/rows.js";
import type { ValidationError } from "../text/schema.js";

/** A kind of source: the settings that it takes, and how its requests or its polls become events. */
export interface SourceKind<Settings extends z.ZodObject = z.ZodObject> {
  /** The schema of the source's keys in a rules file. Its error messages must not quote a secret's value. */
  settings: Settings;
  secretKeys: string[];
  /** Decides the defaults of the source's rules. On a `forge`, for example, only members' events count. */
  family?: "forge" | "alerts";
  /** The event types that the sender is known to send, so that `check` can spot a typo. It may send others. */
  types?: readonly string[];
  /** Matches the paths in event data whose values the sender compares without case, such as logins. */
  caseless?: RegExp;
  /** `check`, `knowsMembers` and `polls` get the settings as they were written, with secrets not yet resolved. */
  check?(fields: Record<string, unknown>): ValidationError[];
  knowsMembers?(fields: Record<string, unknown>): boolean;
  polls?(fields: Record<string, unknown>): boolean;
  /** Builds the adapter. It is called again when the settings change, so it may cache, but must start nothing. */
  open(settings: z.output<Settings>, place: SourceContext): SourceAdapter;
}

export interface SourceContext {
  name: string;
  /** The folder of the rules file, from which relative paths start. */
  folder: string;
  /** The resolved values of the source's `env` key. */
  env: Record<string, string>;
}

export interface SourceAdapter {
  hook?: WebhookHandler;
  poller?: Poller;
  /**
   * Asks the forge whether an event's sender is a member. Returns `undefined` to keep the standing that the payload
   * showed. It is called only if some rule takes members only.
   */
  lookUpStanding?(event: SourceEvent): Promise<EventInput["standing"]>;
}

export interface WebhookRequest {
  /** The request's headers, with names in lower case. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

export interface WebhookHandler {
  /** Says why the request is not authentic, or returns `undefined`. It is first called without the body. */
  findAuthError(headers: WebhookRequest["headers"], body?: Buffer): string | undefined | Promise<string | undefined>;
  /** Turns an authentic request into events. Throws an `AutoloopError` if the request is malformed. */
  parse(request: WebhookRequest): SourceEvent[];
  /** The status for a stored request, if the sender takes the usual 202 for a failure. */
  storedStatus?: 200;
}

export interface Poller {
  everyMs: number;
  /**
   * Polls once, and throws a `ServiceError` on failure. Each batch is committed whole before the next is asked for. If
   * `lookUpStanding` fails for a batch, none of the batch is committed, and its `yield` throws that error.
   */
  poll(context: PollContext): AsyncGenerator<PollBatch>;
  /**
   * Divides the events of a source that also has a webhook, so that none comes twice. Those that it covers come only by
   * polling, and all others only by the webhook.
   */
  covers?(event: SourceEvent): boolean;
}

export interface PollContext {
  cursors: Record<string, unknown>;
  signal: AbortSignal;
  /** Whether an event with this key is already recorded, so that the poller need not fetch its details again. */
  isKnown: (key: string) => boolean;
  /** Masks secrets. Events are masked later anyway, but cutting a text first could leave half of a secret. */
  mask: (text: string) => string;
}

export interface PollBatch {
  events: SourceEvent[];
  /** Where the next poll continues, as JSON. Each change is written to the log, so keep the value small. */
  cursor?: { name: string; value: unknown };
}

/** A call to a forge or a poll has failed. */
export class ServiceError extends Error {
  constructor(
    message: string,
    /**
     * `isLasting` means that the failure will not pass until a person acts. `isAboutOneSender` marks a look-up of
     * standing that fails only for this person.
     */
    readonly details: { isLasting?: boolean; retryAfterMs?: number; isAboutOneSender?: boolean } = {},
  ) {
    super(message);
  }
}

export type SourceEvent = Omit<EventInput, "source" | "echoOf" | "inThread"> & {
  activity?: ForgeActivity;
  comment?: EventComment;
};

/** The comment that an event is about, if it is in the thread of an issue or a pull request, and not on a line. */
export interface EventComment {
  id: string;
  text: string;
  /** False if the comment was edited or deleted. */
  isNew: boolean;
}

/** What somebody did on a forge. The hub compares it with recent actions, to recognise the echoes of our own. */
export interface ForgeActivity {
  /** When the activity happened, by the forge's clock. */
  at?: number;
  /** The number of the issue or pull request. */
  number?: string;
  /** The titles and bodies that were written. A command that caused the activity would contain one of them. */
  texts?: string[];
  /** For a change with no text: words of which the command would contain one, such as `close` or a label's name. */
  words?: string[];
  /** The address of what was made, which the command may have printed. */
  url?: string;
  /** The commit that was pushed. */
  commit?: string;
}

/** Defines a kind of source. It infers the settings' type for `open`, and erases it so that kinds fit in one list. */
export function defineSource<Settings extends z.ZodObject>(kind: SourceKind<Settings>): SourceKind {
  return kind;
}
