// Turns a plugin's source into the adapter that the hub uses. Whatever the plugin returns is checked first.
import * as z from "zod";
import { ServiceError, type Poller, type SourceAdapter, type WebhookHandler } from "../sources/source.js";
import { AutoloopError } from "../text/errors.js";
import { awaitPlugin, callPlugin, outsidePlugin } from "./calls.js";
import type { PluginHook, PluginPoller } from "./definitions.js";
import { pluginApi } from "./loaded-plugin.js";
import type { PluginKind } from "./lookup.js";
import { checkResult } from "./results.js";

const MAX_AUTHENTICATION_MS = 10_000;
const MAX_BATCH_MS = 300_000;
const MIN_POLL_INTERVAL_MS = 1000;

const optionalText = z.string().optional();
const events = z.array(
  z.object({
    type: z.string(),
    key: optionalText,
    subject: optionalText,
    actor: optionalText,
    data: z.unknown().optional(),
    subjectState: z.enum(["closed", "reopened"]).optional(),
    quiet: z.boolean().optional(),
  }),
);
const batch = z.object({ events, cursor: z.object({ name: z.string(), value: z.json() }).optional() });
// Only `undefined` lets a request in. A plugin that returns `false` or nothing like a reason has failed.
const refusal = z.string().min(1).optional();

export function openPluginSource(
  kind: PluginKind<"source">,
  settings: Record<string, unknown>,
  context: { name: string; folder: string },
): SourceAdapter | { problem: string } {
  const { plugin, definition } = kind;
  try {
    const { hook, poller } = callPlugin(() => ({ ...definition.open(settings, context) }), strayHandler(kind));
    if (hook && !poller && !definition.polls) return { hook: guardHook(kind, hook) };
    if (poller && !hook && definition.polls) return { poller: guardPoller(kind, poller) };
    throw new Error('"open" must return either a hook, or a poller if "polls" is set');
  } catch (error) {
    return { problem: plugin.noteFault(error, definition.use) };
  }
}

function strayHandler({ plugin, definition }: PluginKind<"source">) {
  return (error: unknown) => plugin.noteStray(error, definition.use);
}

function guardHook(kind: PluginKind<"source">, hook: PluginHook): WebhookHandler {
  const [{ plugin, definition }, onStray] = [kind, strayHandler(kind)];
  // A `usage` error gets 400. Any other gets 503, so that the sender tries again.
  const toHubError = (error: unknown) =>
    error instanceof pluginApi().RequestError
      ? new AutoloopError("usage", plugin.describe(error).replace(/\.?$/, "."))
      : new AutoloopError("refused", `${plugin.noteFault(error, definition.use)}.`);
  return {
    storedStatus: hook.storedStatus === 200 ? 200 : undefined,
    async findAuthError(headers, body) {
      try {
        const limits = { timeoutMs: MAX_AUTHENTICATION_MS };
        const given = await awaitPlugin(() => hook.findAuthError(headers, body), onStray, limits);
        const reason = checkResult("findAuthError", refusal, given);
        return reason && plugin.describe(reason);
      } catch (error) {
        throw toHubError(error);
      }
    },
    parse(request) {
      try {
        const parsed = callPlugin(() => checkResult("parse", events, hook.parse(request)), onStray);
        plugin.noteSuccess(definition.use);
        return parsed;
      } catch (error) {
        throw toHubError(error);
      }
    },
  };
}

function guardPoller(kind: PluginKind<"source">, poller: PluginPoller): Poller {
  const [{ plugin, definition }, onStray, { everyMs }] = [kind, strayHandler(kind), poller];
  if (!(everyMs >= MIN_POLL_INTERVAL_MS)) throw new Error(`"everyMs" must be ${MIN_POLL_INTERVAL_MS} or more`);
  return {
    everyMs,
    async *poll(context) {
      const limits = { timeoutMs: MAX_BATCH_MS, signal: context.signal };
      try {
        const steps = callPlugin(() => poller.poll({ ...context, isKnown: outsidePlugin(context.isKnown) }), onStray);
        for (;;) {
          const step = await awaitPlugin(() => steps.next(), onStray, limits);
          if (step.done) return plugin.noteSuccess(definition.use);
          yield checkResult("poll", batch, step.value);
        }
      } catch (error) {
        if (error instanceof pluginApi().ServiceError) throw new ServiceError(plugin.describe(error), error.details);
        throw new ServiceError(plugin.blame(error), { isLasting: true });
      }
    },
  };
}
