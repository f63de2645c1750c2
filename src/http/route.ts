import type { IncomingMessage } from "node:http";
import type { z } from "zod";
import type { Hub } from "../hub/hub.js";
import type { Passes } from "../hub/passes.js";
import { AutoloopError } from "../text/errors.js";
import { parseJson } from "../text/json.js";
import type { Viewpoint } from "../views/items.js";
import type { Metrics } from "../views/metrics.js";
import type { Reply } from "./reply.js";
import type { Streams } from "./streams.js";

/**
 * What a caller must show.
 * - `page`: a login's cookie. It is for files that hold nothing of the home.
 * - `owner`: a login's cookie and key, or an API token.
 * - `metrics`: the same, or a metrics token.
 * - `ticket`, `link`: nothing in its headers. The route checks the secret that it is sent.
 */
export type Access = "page" | "owner" | "metrics" | "ticket" | "link";

export interface Route {
  method: "GET" | "POST";
  /** It may hold one `:id`. */
  path: string;
  access: Access;
  handle(call: Call): Reply | Promise<Reply>;
}

/** What lasts as long as the server. */
export interface Services {
  hub: Hub;
  passes: Passes;
  streams: Streams;
  metrics: Metrics;
}

export interface Call extends Services {
  request: IncomingMessage;
  id: string;
  query: Record<string, string>;
  /** Who acts. */
  by: string;
  text(): Promise<string>;
}

/** A route that gives a view, read from one moment. */
export function look(path: string, view: (from: Viewpoint, call: Call) => object | undefined): Route {
  const handle = (call: Call): Reply => {
    const { engine } = call.hub;
    const body = engine.store.snapshot(() => view(engine, call));
    return body ? { status: 200, body } : { status: 404, body: { error: `There is no ${call.id} in this home.` } };
  };
  return { method: "GET", path, access: "owner", handle };
}

/** A route that takes JSON and changes something. */
export function act<Input>(
  path: string,
  schema: z.ZodType<Input>,
  change: (call: Call, input: Input) => Promise<object>,
): Route {
  const handle = async (call: Call): Promise<Reply> => {
    const input = checked(schema, parseJson((await call.text()) || "{}"));
    return { status: 200, body: await change(call, input) };
  };
  return { method: "POST", path, access: "owner", handle };
}

export function checked<Input>(schema: z.ZodType<Input>, given: unknown): Input {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join(".") || "The request"}: ${message}.`);
  throw new AutoloopError("usage", faults.join(" "));
}
