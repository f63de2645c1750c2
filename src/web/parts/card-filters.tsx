import { formatCount, plural } from "../../text/phrases.js";
import type { FullCard } from "../../views/inbox.js";
import { post, withQuery } from "../api.js";
import { useOverview } from "../query.js";
import { FilterLinks } from "./lists.js";
import { SearchBar, type SharedFilter } from "./search.js";
import { toast } from "./toast.js";
import { WriteButton } from "./write-button.js";

const KINDS = {
  decision: "Decisions",
  question: "Questions",
  approval: "Approvals",
  limit: "Limits",
  notice: "Notices",
};
const TABS = {
  open: {},
  decisions: { kind: "decision" },
  notices: { kind: "notice" },
  closed: { state: "closed" },
};

export type InboxFilter = Pick<SharedFilter, keyof SharedFilter> & { kind?: string; state?: string };

/** The inbox's search and filters. Notices have a tab of their own, because they come after all the decisions. */
export function CardFilters({ filter }: { filter: InboxFilter }) {
  const { kind, state } = filter;
  const waiting: Partial<Record<string, number>> = useOverview()?.waiting ?? {};
  const href = (change: InboxFilter) => withQuery("#/", { ...filter, ...change });
  const isNarrowed = Boolean(filter.q ?? filter.rule ?? filter.mine);
  return (
    <div class="card-filters">
      <SearchBar noun="cards" filter={filter} href={href}>
        <select
          aria-label="Kind"
          value={kind ?? ""}
          onChange={({ currentTarget }) => (location.hash = href({ kind: currentTarget.value || undefined }))}
        >
          <option value="">All kinds</option>
          {Object.entries(KINDS).map(([value, label]) => (
            <option value={value}>{label}</option>
          ))}
        </select>
      </SearchBar>
      <FilterLinks<keyof typeof TABS>
        label="Cards"
        values={["open", "decisions", "notices", "closed"]}
        current={state === "closed" ? "closed" : kind === "notice" ? "notices" : kind ? "decisions" : "open"}
        href={(tab) => href({ kind: undefined, state: undefined, ...TABS[tab] })}
        text={(tab) => (waiting[tab] && !isNarrowed ? `${tab} ${formatCount(waiting[tab])}` : tab)}
      />
    </div>
  );
}

/** Dismisses the given notices as the page shows them. One that has changed since then stays open. */
export function DismissNotices({ notices, onDone }: { notices: FullCard[]; onDone: () => void }) {
  const dismiss = async () => {
    const body = { notices: notices.map(({ id, version }) => ({ card: id, version })) };
    const { dismissed, changed } = await post<{ dismissed: string[]; changed: string[] }>("dismiss", body);
    const kept = changed.length > 0 ? ` Kept ${changed.join(", ")}, which changed meanwhile.` : "";
    toast.set({ text: `Dismissed ${plural(dismissed.length, "notice")}.${kept}` });
    onDone();
  };
  return (
    <WriteButton write={dismiss} disabled={notices.length === 0}>
      Dismiss {plural(notices.length, "notice")}
    </WriteButton>
  );
}
