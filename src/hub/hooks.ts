import { nameOf } from "../config/secrets.js";
import { SOURCE_KINDS } from "../sources/kinds.js";
import type { Request } from "../sources/source.js";
import { AutoloopError } from "../text/errors.js";
import { describeLack } from "../wording/cards.js";
import type { Hub, Receipt } from "./hub.js";
import { checkEvent } from "./inputs.js";
import { findSource } from "./rules.js";

export type Reception =
  | { kind: "stored"; receipts: Receipt[] }
  | { kind: "unknown-source" | "unauthentic" | "malformed" | "unavailable"; message: string };

/** Takes a sender's request. Its body is read only if its headers could be the sender's, and parsed only if they are. */
export async function receiveHook(
  hub: Hub,
  name: string,
  headers: Request["headers"],
  readBody: () => Promise<Buffer>,
): Promise<Reception> {
  const { store, machine } = hub.engine;
  const source = findSource(store.state, name);
  const kind = source && SOURCE_KINDS.get(source.use);
  if (!source || !kind)
    return { kind: "unknown-source", message: 'No such source. Declare it under "sources" in the rules.' };

  const secret = machine.secrets.resolve(source.secret);
  if (!secret)
    return { kind: "unavailable", message: `${describeLack({ what: "secret", name: nameOf(source.secret) })}.` };
  const early = await kind.refuse(headers, secret);
  if (early) return { kind: "unauthentic", message: early };
  const body = await readBody();
  const late = await kind.refuse(headers, secret, body);
  if (late) return { kind: "unauthentic", message: late };

  try {
    const events = kind.read({ headers, body }, source.options).map((event) => checkEvent({ ...event, source: name }));
    return { kind: "stored", receipts: await Promise.all(events.map((event) => hub.emit(event))) };
  } catch (error) {
    if (!(error instanceof AutoloopError)) throw error;
    if (error.kind !== "usage") return { kind: "unavailable", message: error.message };
    return {
      kind: "malformed",
      message: error.message.endsWith(".") ? error.message : `The request is ${error.message}.`,
    };
  }
}
