import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FullCard } from "../../views/inbox.js";
import { isApprover } from "../../core/people/person.js";
import { useMe } from "../me.js";
import { revision } from "../api.js";
import { CardList, MAX_ARRIVALS } from "../card-list.js";
import { useOverview, useStaleMark } from "../query.js";
import { Activity } from "../parts/activity.js";
import { CardFilters, DismissNotices } from "../parts/card-filters.js";
import { Finished } from "../parts/finished.js";
import { Icon } from "../parts/icon.js";
import { InboxCard, LiveCard } from "../parts/inbox-card.js";
import { Empty, Page, Pending } from "../parts/page.js";
import { useObserved } from "../observable.js";
import { useHistoryState, type HashRoute } from "../route.js";

/** How long the list stays after its last card is answered, so that the user can read the outcome. */
const LINGER_MS = 2500;

export function InboxPage({ query: { q, rule, kind, state, mine } }: Pick<HashRoute, "query">) {
  const filter = { q, rule, kind, state, mine };
  const isFiltered = Object.values(filter).some(Boolean);
  const me = useMe();
  const overview = useOverview();
  const list = useHistoryState("feed", () => new CardList(filter));
  const [answered, setAnswered] = useState<string[]>([]);
  const [shown, error] = [useObserved(list.shown), useObserved(list.error)];
  const { generation, cards = [], arrivals = [], statuses = {}, next } = shown ?? {};
  const all = [...cards, ...arrivals];
  const isClosed = ({ id }: FullCard) => statuses[id]?.closing !== undefined;
  const isRepeated = ({ id, times }: FullCard) => (statuses[id]?.times ?? times) > times;
  const news = all.filter((card) => !isClosed(card) && (arrivals.includes(card) || isRepeated(card))).length;
  // The list clears itself only if the user answered every card. One closed by someone else must be seen first.
  const isAllDone = all.length > 0 && all.every((card) => isClosed(card) && answered.includes(card.id));

  useStaleMark(shown && error);
  useEffect(() => {
    list.sync();
    return revision.listen(list.sync);
  }, [list]);
  useEffect(() => {
    const timer = isAllDone ? setTimeout(() => list.load("restart"), LINGER_MS) : undefined;
    return () => clearTimeout(timer);
  }, [list, isAllDone]);
  // Scrolls to the top when the list is read afresh, but not when the user returns to this page.
  const drawn = useRef({ list, generation });
  useLayoutEffect(() => {
    if (list === drawn.current.list && generation !== drawn.current.generation && cards.length > 0) scrollTo(0, 0);
    drawn.current = { list, generation };
  }, [list, generation]);

  const show = (card: FullCard) => (
    <InboxCard
      key={`${generation}:${card.id}`}
      card={card}
      closing={statuses[card.id]?.closing}
      isBrief
      onAnswered={() => setAnswered((ids) => [...ids, card.id])}
    />
  );
  // Arrivals are left out, so that nothing joins the notices between reading them and pressing the button.
  const dismissable = cards.filter((card) => !card.closing && isApprover(me, card.approvers));
  const isFull = arrivals.length >= MAX_ARRIVALS;
  const actions =
    news > 0 || isFull ? (
      <button class="button primary" onClick={() => list.load("restart")}>
        <Icon name="up" />
        {isFull ? "New cards" : `${news} new`}
      </button>
    ) : (
      state !== "closed" &&
      all.some(isClosed) && (
        <button class="button" onClick={() => list.load("restart")}>
          Clear closed
        </button>
      )
    );

  return (
    <Page title="Inbox" actions={actions}>
      <div class="columns">
        <div class="feed">
          <CardFilters filter={filter} />
          {!shown && <Pending error={error} isSearch={Boolean(q ?? state)} />}
          {shown &&
            all.length === 0 &&
            (isFiltered ? <NoMatch /> : <NoCards hasRules={overview?.rules.length !== 0} />)}
          {kind === "notice" && dismissable.length > 0 && (
            <DismissNotices
              key={generation}
              notices={dismissable.filter((card) => !isClosed(card))}
              onDone={() => list.load("restart")}
            />
          )}
          {cards.map(show)}
          {next !== undefined && (
            <button class="button" onClick={() => list.load("more")}>
              Show older cards
            </button>
          )}
          {arrivals.length > 0 && <p class="divider">New since you opened this page</p>}
          {arrivals.map(show)}
          {shown && overview && !isFiltered && <Finished {...overview} />}
        </div>
        {overview && <Activity {...overview} />}
      </div>
    </Page>
  );
}

function NoMatch() {
  return (
    <Empty icon="search" title="No card matches">
      <a class="button" href="#/">
        Show all open cards
      </a>
    </Empty>
  );
}

function NoCards({ hasRules }: { hasRules: boolean }) {
  return (
    <Empty icon="inbox" title="Nothing awaits you">
      {hasRules ? (
        "When an agent has a question or needs an approval, its card appears here."
      ) : (
        <>
          There are no rules yet. <code>autoloop init</code> writes a first one, and <code>autoloop try</code> shows you
          a card.
        </>
      )}
    </Empty>
  );
}

export function CardPage({ id }: { id: string }) {
  return (
    <Page title={id} parent={{ label: "Inbox", href: "#/" }}>
      <div class="feed">
        <LiveCard id={id} />
      </div>
    </Page>
  );
}
