import { cardVersionOf } from "../../core/cards/rows.js";
import type { CardId } from "../../core/ids.js";
import type { Person } from "../../core/people/person.js";
import { callCommand } from "../../hub/commands/call.js";
import { answer as answerCommand } from "../../hub/commands/definitions/answer.js";
import { readCardToken } from "../../hub/outbox/links.js";
import { AutoloopError } from "../../text/errors.js";
import { findCard } from "../../views/inbox.js";
import { describeOnPage } from "../../wording/refusals.js";
import { cardPage, deadLinkPage, type RefusedAnswer } from "../pages.js";
import type { HttpResponse } from "../response.js";
import { isForbidden, requestKeyOf, type RequestContext, type Route } from "../route.js";

type Link = { card: CardId; by: string; person: Person };

export const LINK_ROUTES: Route[] = [
  { method: "GET", path: "/c/:id", access: "link", handle: withLink((context, link) => show(context, link, 200)) },
  { method: "POST", path: "/c/:id", access: "link", handle: withLink(receiveAnswer) },
];

function withLink(handle: (context: RequestContext, link: Link) => Promise<HttpResponse>): Route["handle"] {
  return (context) => {
    const link = readCardToken(context.hub, context.id);
    return typeof link === "object" ? handle(context, link) : deadLinkPage(link ?? "unknown");
  };
}

/** A body can take its time, and the link may be revoked meanwhile. So the link is read again once the body has come. */
async function receiveAnswer(context: RequestContext): Promise<HttpResponse> {
  const body = await context.text();
  return withLink((_, link) => answer(context, link, body))(context);
}

/** Answers a card from its link's form. Only an option and a note are read: a link cannot edit a command, or save it. */
async function answer(context: RequestContext, link: Link, body: string): Promise<HttpResponse> {
  const form = new URLSearchParams(body);
  const position = form.get("option");
  const text = form.get("text")?.replaceAll("\r\n", "\n");
  // A form that names no version can answer only a card that has never changed.
  const version = form.get("version") || cardVersionOf(context.hub.store.state.get("cards", link.card), 1);
  try {
    const option = position ? Number(position) : undefined;
    const caller = {
      via: "api" as const,
      name: link.by,
      person: link.person,
      requestKey: requestKeyOf(context, form.get("key"), body),
    };
    await callCommand(context.hub, caller, answerCommand, { card: link.card, option, text, version });
  } catch (error) {
    if (!(error instanceof AutoloopError)) throw error;
    return error.kind === "storage"
      ? show(context, link, 503, { text, version, error: "It cannot be stored now. Try again later." })
      : show(context, link, isForbidden(error) ? 403 : 409, { text, version, error: describeOnPage(error) });
  }
  // The redirect keeps a reload of the page from sending the answer again.
  return { status: 303, type: "text/plain", text: "", headers: { location: `./${context.id}` } };
}

function show({ hub }: RequestContext, link: Link, status: number, refused?: RefusedAnswer): Promise<HttpResponse> {
  const card = hub.store.snapshot(() => findCard(hub, link.card));
  return card ? cardPage(card, status, refused) : deadLinkPage("unknown");
}
