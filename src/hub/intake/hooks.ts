import { findSource } from "../../core/state.js";
import type { Request } from "../../sources/source.js";
import { AutoloopError } from "../../text/errors.js";
import { explainFailure } from "../../text/failures.js";
import { quoted } from "../../text/phrases.js";
import type { Hub, Receipt } from "../hub.js";
import { recordEvents, withStanding } from "./recording.js";
import { openSource } from "./sources.js";

export type Reception =
  | { kind: "stored"; receipts: Pick<Receipt, "id" | "duplicate">[] }
  | { kind: "unknown-source" | "unauthentic" | "malformed" | "unavailable"; message: string };

/** Takes a sender's request. Its body is read only if its headers could be the sender's, and parsed only if they are. */
export async function receiveHook(
  { engine }: Hub,
  name: string,
  headers: Request["headers"],
  readBody: () => Promise<Buffer>,
): Promise<Reception> {
  const source = findSource(engine.store.state, name);
  if (!source) return { kind: "unknown-source", message: 'No such source. Declare it under "sources" in the rules.' };
  const intake = openSource(source, engine.machine.secrets);
  if ("problem" in intake) return { kind: "unavailable", message: `${intake.problem}.` };
  const { hook } = intake;
  if (!hook) return { kind: "unknown-source", message: "This source polls, and takes no requests." };

  const early = await hook.refuse(headers);
  if (early) return { kind: "unauthentic", message: early };
  const body = await readBody();
  const late = await hook.refuse(headers, body);
  if (late) return { kind: "unauthentic", message: late };

  try {
    const read = hook.read({ headers, body });
    // A forge does not send again, so an event is kept even if nobody could say who sent it.
    const events = await withStanding(engine, name, intake, read).catch((error: unknown) => {
      engine.warn(`Source ${quoted(name)} could not ask who is a member: ${explainFailure(error, intake.secrets)}.`);
      return read;
    });
    return { kind: "stored", receipts: await recordEvents(engine, name, events, intake.secrets) };
  } catch (error) {
    if (!(error instanceof AutoloopError)) throw error;
    if (error.kind !== "usage") return { kind: "unavailable", message: error.message };
    return {
      kind: "malformed",
      message: error.message.endsWith(".") ? error.message : `The request is ${error.message}.`,
    };
  }
}
