// The module `autoloop/plugin`. It is built apart from the programs, which load it only when they load a plugin.
import type * as zod from "zod";
import { bodyText, parseObject } from "../sources/http/body.js";
import type { WebhookRequest } from "../sources/source.js";
import { messageOf } from "../text/errors.js";
import { checkDefinition } from "./check-definition.js";
import type { AgentDefinition, ChannelDefinition, Definitions, SourceDefinition } from "./definitions.js";

export * as z from "zod";
export { ChannelError } from "../channels/channel.js";
export type { ChannelConnection, Press, PressListener, TypedMessage } from "../channels/channel.js";
export { breakAutoLinks, plainText, type ChannelMessage } from "../channels/message.js";
export { callJson } from "../channels/request.js";
export { shortDigest } from "../sources/fields.js";
export { hmacAuth, tokenAuth } from "../sources/http/auth.js";
export { ServiceError, type WebhookRequest } from "../sources/source.js";
export { API_VERSION } from "./definitions.js";
export type { AgentDefinition, ChannelDefinition, SourceDefinition } from "./definitions.js";
export type { PluginEvent, PluginHook, PluginPoller, PluginRound, PluginRoundResult } from "./definitions.js";
export type { AgentSample, ChannelSample, SourceSample } from "./samples.js";

/** Defines a kind of source. A plugin's default export is one definition, or a list of them. */
export function defineSource<Settings extends zod.ZodObject>(kind: SourceDefinition<Settings>): Definitions["source"] {
  return checkDefinition<Definitions["source"]>({ ...kind, seam: "source" });
}

/** Defines a kind of agent. A plugin's default export is one definition, or a list of them. */
export function defineAgent<Settings extends zod.ZodObject>(kind: AgentDefinition<Settings>): Definitions["agent"] {
  return checkDefinition<Definitions["agent"]>({ ...kind, seam: "agent" });
}

/** Defines a kind of channel. A plugin's default export is one definition, or a list of them. */
export function defineChannel<Settings extends zod.ZodObject>(
  kind: ChannelDefinition<Settings>,
): Definitions["channel"] {
  return checkDefinition<Definitions["channel"]>({ ...kind, seam: "channel" });
}

/** An authentic request is malformed. Its sender gets 400, with the message. */
export class RequestError extends Error {}

/** Returns a request's body as a JSON object, or throws a `RequestError`. */
export function readJson(request: WebhookRequest): Record<string, unknown> {
  try {
    return parseObject(bodyText(request));
  } catch (error) {
    const message = messageOf(error);
    throw new RequestError(message.endsWith(".") ? message : `The request is ${message}.`);
  }
}
