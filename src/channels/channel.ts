import type { z } from "zod";
import type { SendFailure } from "../core/outbox/rows.js";
import type { ChannelMessage, ChannelCapabilities } from "./message.js";

export const REQUEST_TIMEOUT_MS = 10_000;

export const ignore = () => {};
/** A logger for the services' SDKs, which would print whole errors to the terminal, access tokens included. */
export const SILENT = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore };

/** A kind of channel: the settings that it takes, what it can show, and how cards go out and answers come in. */
export interface ChannelKind<Settings extends z.ZodObject = z.ZodObject> {
  /** The schema of the channel's keys in a rules file. Its error messages must not quote a secret's value. */
  settings: Settings;
  secretKeys: string[];
  /**
   * How autoloop knows who answered.
   * - `presser`: the service says who pressed, and that must be an approver.
   * - `reader`: the service does not say, so anyone who can read the card counts as the channel's one approver.
   * - `owner`: whoever is at this machine answers. The buttons work only while the hub that showed them runs.
   * - `link`: the channel has no buttons, and whoever holds the link in the message answers.
   */
  answeredBy: "presser" | "reader" | "owner" | "link";
  /** Whether the service stores button presses while autoloop is not listening. */
  keepsAnswers?: boolean;
  capabilities: ChannelCapabilities;
  rates: { requests: number; perMs: number }[];
  connect(settings: z.output<Settings>): ChannelConnection | Promise<ChannelConnection>;
}

/** A connection to one chat. Each method throws a `ChannelError` on failure. */
export interface ChannelConnection {
  /** Sends a message, and returns the service's id for it, which `update` later gets as `ref`. */
  send(message: ChannelMessage): Promise<string>;
  /** Edits a message that was sent. It is absent if the service cannot edit messages. */
  update?(ref: string, message: ChannelMessage): Promise<unknown>;
  answers?: {
    /** Channels with the same key share one stream of answers, which only one connection may read. */
    key: string;
    /** Passes presses to the listener, and resolves when the connection ends. */
    listen(listener: PressListener): Promise<void>;
  };
}

export interface PressListener {
  signal: AbortSignal;
  /** Whether to read only the presses that the service has stored, and then stop. */
  once: boolean;
  onReady(): void;
  /** Handles a press. It resolves once the answer is stored, and only then may the service be acknowledged. */
  onPress(press: Press): Promise<PressReceipt>;
  /** Handles a typed message in the same way. It resolves with undefined if the person is to be told nothing. */
  onMessage(message: TypedMessage): Promise<PressReceipt | undefined>;
}

export interface ChatUser {
  id: string;
  name?: string;
}

/** A button press, or words entered in a card's text field. Every field is untrusted. */
export interface Press {
  value: string;
  text?: string;
  user?: ChatUser;
}

/** A message that a person has written in a chat. Every field is untrusted. */
export interface TypedMessage {
  /** The service's id for the message, which is the same if the message is delivered again. */
  id: string;
  user: ChatUser;
  sentAt: number;
  /** Plain text, without a leading mention of the bot. Each line that is quoted or forwarded begins with `>`. */
  text: string;
  /** The `ref` of the message that this one replies to. */
  replyTo?: string;
  /** Whether the message is surely meant for the bot: it is direct, or mentions the bot, or is a command. */
  isToBot: boolean;
  hasFiles?: boolean;
}

/** What to tell the person who pressed a button or wrote a message. */
export interface PressReceipt {
  isAccepted: boolean;
  text: string;
  /** The message as it should now be, if its card has closed or changed. */
  message?: ChannelMessage;
}

export class ChannelError extends Error {
  constructor(
    /** How much is affected. `chat`: no message can go to this chat, though an old one may be in another. */
    readonly scope: SendFailure["scope"] | "chat",
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** Defines a kind of channel. It infers the settings' type for `connect`, then erases it for the list of kinds. */
export function defineChannel<Settings extends z.ZodObject>(kind: ChannelKind<Settings>): ChannelKind {
  return kind;
}
