import type { CardId } from "../../core/ids.js";
import { readCardToken } from "../../hub/links.js";
import { AutoloopError } from "../../text/errors.js";
import { findCard } from "../../views/inbox.js";
import { cardPage, deadLinkPage, type Attempt } from "../pages/card.js";
import type { Reply } from "../reply.js";
import type { Call, Route } from "../route.js";

type Link = { card: CardId; by: string };

export const LINK_ROUTES: Route[] = [
  { method: "GET", path: "/c/:id", access: "link", handle: withLink((call, link) => show(call, link, 200)) },
  { method: "POST", path: "/c/:id", access: "link", handle: withLink(answer) },
];

function withLink(handle: (call: Call, link: Link) => Reply | Promise<Reply>): Route["handle"] {
  return (call) => {
    const link = readCardToken(call.hub.engine, call.id);
    return typeof link === "object" ? handle(call, link) : deadLinkPage(link ?? "unknown");
  };
}

/** Only an option and a note are read: a link's holder may neither edit a command nor approve it for good. */
async function answer(call: Call, link: Link): Promise<Reply> {
  const form = new URLSearchParams(await call.text());
  const position = form.get("option");
  const text = form.get("text")?.replaceAll("\r\n", "\n");
  try {
    await call.hub.answer(link.card, { option: position ? Number(position) : undefined, text, by: link.by });
  } catch (error) {
    if (!(error instanceof AutoloopError)) throw error;
    const isUnanswered = error.kind === "refused" && !position;
    const fault = error.kind === "storage" ? "It cannot be stored now. Try again later." : error.message;
    return show(call, link, error.kind === "storage" ? 503 : 409, {
      text,
      fault: isUnanswered ? "Choose an option, or write your answer to a question." : fault,
    });
  }
  // So that reloading the page does not send the answer again.
  return { status: 303, type: "text/plain", text: "", headers: { location: `./${call.id}` } };
}

function show({ hub: { engine } }: Call, link: Link, status: number, attempt?: Attempt): Reply {
  const card = engine.store.snapshot(() => findCard(engine, link.card));
  return card ? cardPage(card, status, attempt) : deadLinkPage("unknown");
}
