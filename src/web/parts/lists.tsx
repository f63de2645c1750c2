import type { ComponentChild, RenderableProps } from "preact";
import type { Page } from "../../store/pages.js";
import type { QueryResult } from "../query.js";
import { Pending } from "./page.js";

/** Draws a row for each item that a query has fetched. `children` are shown if there are no items. */
export function Rows<Item>(
  props: RenderableProps<{ query: QueryResult<Page<Item>>; row: (item: Item) => ComponentChild; isSearch?: boolean }>,
) {
  const items = props.query.data?.items;
  if (!items) return <Pending {...props.query} isSearch={props.isSearch} />;
  return items.length > 0 ? <div class="rows panel">{items.map(props.row)}</div> : <>{props.children}</>;
}

/** A row of links that each set a filter to one value. */
export function FilterLinks<Value>(props: {
  label: string;
  values: readonly Value[];
  current: Value;
  href: (value: Value) => string;
  text?: (value: Value) => string;
}) {
  const { label, values, current, href, text = String } = props;
  return (
    <nav class="segments" aria-label={label}>
      {values.map((value) => (
        <a href={href(value)} aria-current={value === current || undefined}>
          {text(value)}
        </a>
      ))}
    </nav>
  );
}

export function Pager({ next, isFirst, href }: { next?: number; isFirst: boolean; href: (before?: number) => string }) {
  if (isFirst && next === undefined) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {!isFirst && (
        <a class="button" href={href()}>
          Newest
        </a>
      )}
      {next !== undefined && (
        <a class="button" href={href(next)}>
          Older
        </a>
      )}
    </nav>
  );
}
