import { messageOf } from "../text/errors.js";
import type { CardPage, CardStatus, FullCard, CardStatuses } from "../views/inbox.js";
import { get, withQuery } from "./api.js";
import { oneAtATime } from "./query.js";
import { Observable } from "./observable.js";

export const MAX_ARRIVALS = 20;
const MAX_SHOWN = 400;

/** The parameters of `/api/cards` that say which cards are listed. */
type Filter = Record<string, string | undefined>;

interface CardListState {
  /** Goes up each time the list is read afresh from its first page. */
  generation: number;
  cards: FullCard[];
  /** The cards that opened after the list was read, oldest first. */
  arrivals: FullCard[];
  statuses: Partial<Record<string, CardStatus>>;
  /** The card after which to look for arrivals. */
  latest: string;
  next?: number;
}

/**
 * The cards on the inbox page. An update never removes, reorders or rewrites a card: a closed card keeps its place and
 * a new card goes to the end, so that no button moves under a finger. `load("restart")` reads the list afresh.
 */
export class CardList {
  readonly shown = new Observable<CardListState | undefined>(undefined);
  readonly error = new Observable<string | undefined>(undefined);
  private requested?: "restart" | "more";

  constructor(private readonly filter: Filter) {}

  readonly sync = oneAtATime(async () => {
    const [shown, requested] = [this.shown.value, this.requested];
    this.requested = undefined;
    try {
      if (!shown || requested === "restart" || shown.cards.length === 0)
        this.shown.set(await firstPage(this.filter, shown));
      else
        this.shown.set(
          await withUpdates(this.filter, requested === "more" ? await withMore(this.filter, shown) : shown),
        );
      this.error.set(undefined);
    } catch (error) {
      this.error.set(messageOf(error));
    }
  });

  load(requested: "restart" | "more"): void {
    this.requested = requested;
    this.sync();
  }
}

async function firstPage(filter: Filter, before: CardListState | undefined): Promise<CardListState> {
  const { items, next, latest } = await get<CardPage>(withQuery("cards", filter));
  return { generation: (before?.generation ?? 0) + 1, cards: items, arrivals: [], statuses: {}, latest, next };
}

async function withMore(filter: Filter, shown: CardListState): Promise<CardListState> {
  const { items, next } = await get<CardPage>(withQuery("cards", { ...filter, before: shown.next }));
  const cards = [...shown.cards, ...items.filter(isNotIn(shown))];
  return { ...shown, cards, next: cards.length < MAX_SHOWN ? next : undefined };
}

async function withUpdates(filter: Filter, shown: CardListState): Promise<CardListState> {
  const open = [...shown.cards, ...shown.arrivals].map(({ id }) => id).filter((id) => !shown.statuses[id]?.closing);
  const limit = MAX_ARRIVALS - shown.arrivals.length;
  const [statuses, page] = await Promise.all([
    open.length > 0 ? get<CardStatuses>(withQuery("standings", { cards: open.join() })) : { items: [] },
    limit > 0 ? get<CardPage>(withQuery("cards", { ...filter, after: shown.latest, limit })) : undefined,
  ]);
  return {
    ...shown,
    arrivals: [...shown.arrivals, ...(page?.items.filter(isNotIn(shown)) ?? [])],
    statuses: { ...shown.statuses, ...Object.fromEntries(statuses.items.map((status) => [status.id, status])) },
    latest: page?.items.at(-1)?.id ?? shown.latest,
  };
}

function isNotIn({ cards, arrivals }: CardListState): (card: FullCard) => boolean {
  return (card) => ![...cards, ...arrivals].some(({ id }) => id === card.id);
}
