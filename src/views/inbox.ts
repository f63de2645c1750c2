import type { CardId } from "../core/ids.js";
import type { Card } from "../core/cards/rows.js";
import { HOST_OPTIONS } from "../core/network/hosts.js";
import { ownerOptionsOf } from "../core/people/approvers.js";
import type { Person } from "../core/people/person.js";
import { lastAnsweredCards } from "../store/last-answers.js";
import type { Page } from "../store/pages.js";
import { countOpenNotices } from "../store/queries.js";
import { describeCard, describeClosing } from "../wording/cards.js";
import { formatPlan, type PlannedTodo } from "../wording/goals.js";
import { describeStopEffect } from "../wording/limit-cards.js";
import { capitalize } from "../wording/sentences.js";
import { explainUnverified } from "../wording/workspace.js";
import {
  reviewContext,
  changedTestsView,
  eventContent,
  DETAIL_LIMITS,
  type ReviewContext,
  type DetailLimits,
} from "./review-context.js";
import { cardView, type CardView, type ViewContext } from "./items.js";
import { statusView, type Status } from "./status.js";

/** The part of a card that changes while a page shows it. */
export interface CardStatus {
  id: CardId;
  /** How many times the notice has been raised. */
  times: number;
  /** For a closed card: who answered what, or why the card was withdrawn. */
  closing?: string;
}

/** A card with all that is needed to decide on the spot. */
export interface FullCard extends CardView, CardStatus, ReviewContext {
  /** Whether a person may edit the card's command before approving it. */
  editable: boolean;
  /** The options that only an owner may choose. */
  ownerOptions: string[];
  /** The todos that a plan's card proposes. A page shows them in place of `text`. */
  plan?: PlannedTodo[];
  /** For a limit's card: a sentence that says what Stop will do. */
  stopping?: string;
}

export type CardStatuses = Page<CardStatus>;

export interface CardPage extends Page<FullCard> {
  /** The id of the newest card. Pass it as `after` to get the cards that open later. */
  latest: CardId;
}

export type Overview = Omit<Status, "cards"> & {
  /** Who is signed in. */
  you: Person;
  /** How many cards are open. */
  waiting: { decisions: number; notices: number };
  /** The latest answers, the last one first. */
  answered: (CardStatus & Pick<CardView, "title"> & { declined: boolean })[];
};

export function overviewView(from: ViewContext, you: Person): Overview {
  const { cards: _cards, ...status } = statusView(from);
  const notices = countOpenNotices(from.store);
  const answered = lastAnsweredCards(from.store);
  return {
    ...status,
    you,
    waiting: { decisions: status.counts.cards - notices, notices },
    answered: answered.map((card) => ({
      ...cardStatus(card),
      title: describeCard(card).title,
      declined: isDeclined(card),
    })),
  };
}

/** Whether a card's answer was a no. An agent's own options are only words, so none of them counts as one. */
function isDeclined({ topic, answer }: Card): boolean {
  if (topic.about === "plan") return answer?.position !== 1;
  const isOwnOption = topic.kind !== "question" || topic.about === "hosts";
  return isOwnOption && ["reject", "stop", HOST_OPTIONS.no].includes(answer?.option ?? "");
}

export function cardPageView(from: ViewContext, { items, next }: Page<Card>): CardPage {
  const latest: CardId = `c${from.store.state.nextNumber("cards") - 1}`;
  return { items: items.map((card) => fullCard(from, card, DETAIL_LIMITS.brief)), next, latest };
}

export function findCard(from: ViewContext, id: CardId): FullCard | undefined {
  const card = from.store.state.find("cards", id);
  return card && fullCard(from, card, DETAIL_LIMITS.whole);
}

export function listCardStatuses({ store }: ViewContext, ids: CardId[]): CardStatuses {
  return { items: ids.flatMap((id) => store.state.find("cards", id) ?? []).map(cardStatus) };
}

function cardStatus(card: Card): CardStatus {
  const closing = card.state === "open" ? undefined : capitalize(describeClosing(card));
  return { id: card.id, times: card.times, closing };
}

function fullCard(from: ViewContext, card: Card, limits: DetailLimits): FullCard {
  const { state } = from.store;
  const { topic } = card;
  const proposal = topic.kind === "approval" ? topic.proposal : undefined;
  const task = card.task && state.get("tasks", card.task);
  // A closed card gets no context, because the task's later work is not what was decided on.
  const context = task && card.state === "open" ? reviewContext(from, task, limits) : {};
  return {
    ...cardView(state, card),
    ...cardStatus(card),
    ...context,
    // The card's usual text includes the output and the diff. A page shows those two in a fold instead.
    ...(topic.about === "tests-changed" && { text: explainUnverified(topic), doubt: changedTestsView(topic, limits) }),
    ...("chain" in topic && { event: eventContent(from, state.get("events", topic.chain), limits) }),
    ownerOptions: ownerOptionsOf(topic),
    plan: topic.about === "plan" ? formatPlan(topic.todos) : undefined,
    stopping: topic.kind === "limit" ? describeStopEffect(topic) : undefined,
    editable: proposal !== undefined && !proposal.step && (!proposal.isTool || proposal.input !== undefined),
  };
}
