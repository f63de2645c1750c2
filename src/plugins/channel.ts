// Turns a plugin's channel into the kind that the hub uses. Whatever the plugin returns is checked first.
import * as z from "zod";
import { ChannelError, type ChannelConnection, type ChannelKind, type PressListener } from "../channels/channel.js";
import { awaitPlugin, callPlugin, outsidePlugin } from "./calls.js";
import { pluginApi } from "./loaded-plugin.js";
import type { PluginKind } from "./lookup.js";
import { checkResult } from "./results.js";

const MAX_SEND_MS = 30_000;

const user = z.object({ id: z.string().min(1), name: z.string().optional() });
const press = z.object({ value: z.string(), text: z.string().optional(), user: user.optional() });
const typedMessage = z.object({
  id: z.string(),
  user,
  sentAt: z.number(),
  text: z.string(),
  replyTo: z.string().optional(),
  isToBot: z.boolean(),
  hasFiles: z.boolean().optional(),
});
const failure = z.object({
  scope: z.enum(["message", "chat", "channel"]).catch("channel"),
  retryAfterMs: z.number().min(0).optional().catch(undefined),
});

export function toChannelKind(kind: PluginKind<"channel">): ChannelKind {
  const { plugin, definition } = kind;
  const { use, settings, secretKeys = [], answeredBy, keepsAnswers, capabilities, rates } = definition;
  const guard = <Result>(act: () => Result): Result => {
    try {
      return callPlugin(act, (error) => plugin.noteStray(error, use));
    } catch (error) {
      throw toHubError(kind, error);
    }
  };
  const sizeOf = (text: string) => guard(() => checkResult("sizeOf", z.number(), capabilities.sizeOf(text)));
  return {
    settings,
    secretKeys,
    answeredBy,
    keepsAnswers,
    capabilities: { ...capabilities, sizeOf },
    rates,
    connect: (given) => guard(() => guardConnection(kind, definition.connect(given))),
  };
}

/** An unexpected error counts against the whole channel, so that the card is kept and is sent again later. */
function toHubError({ plugin, definition }: PluginKind<"channel">, error: unknown): ChannelError {
  if (!(error instanceof pluginApi().ChannelError))
    return new ChannelError("channel", plugin.noteFault(error, definition.use));
  const { scope, retryAfterMs } = failure.parse(error);
  return new ChannelError(scope, plugin.describe(error), retryAfterMs);
}

function guardConnection(kind: PluginKind<"channel">, line: ChannelConnection): ChannelConnection {
  const { plugin, definition } = kind;
  const { answers } = line;
  if (typeof line.send !== "function") throw new Error('"connect" must return an object with "send"');
  const guard = <Result>(act: () => Promise<Result>, signal?: AbortSignal) => {
    const limits = signal ? { signal } : { timeoutMs: MAX_SEND_MS };
    return awaitPlugin(act, (error) => plugin.noteStray(error, definition.use), limits).catch((error: unknown) => {
      throw toHubError(kind, error);
    });
  };
  return {
    async send(message) {
      const ref = await guard(async () => checkResult("send", z.string().min(1), await line.send(message)));
      plugin.noteSuccess(definition.use);
      return ref;
    },
    update: line.update && ((ref, message) => guard(async () => line.update?.(ref, message))),
    answers: answers && {
      key: checkResult("answers.key", z.string(), answers.key),
      async listen(listener) {
        // The plugin is told to end however this call ends, or after an error it would go on beside its successor.
        const ending = new AbortController();
        const end = () => ending.abort();
        listener.signal.addEventListener("abort", end);
        try {
          await guard(() => answers.listen(guardListener(listener, ending.signal)), listener.signal);
        } finally {
          listener.signal.removeEventListener("abort", end);
          await guard(async () => end());
        }
      },
    },
  };
}

function guardListener(listener: PressListener, signal: AbortSignal): PressListener {
  return {
    signal,
    once: listener.once,
    onReady: outsidePlugin(() => listener.onReady()),
    onPress: outsidePlugin(async (given) => listener.onPress(checkResult("a press", press, given))),
    onMessage: outsidePlugin(async (given) => listener.onMessage(checkResult("a message", typedMessage, given))),
  };
}
