import type { RenderableProps } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useOverview } from "../query.js";
import { Icon } from "./icon.js";

/** The filters that the lists of cards and of tasks share, as the address has them. */
export interface SharedFilter {
  q?: string;
  rule?: string;
  mine?: string;
}

interface SearchBarProps {
  /** What is listed, such as "cards". */
  noun: string;
  filter: SharedFilter;
  /** Returns the address of the list with these filters changed. */
  href: (change: SharedFilter) => string;
}

/** A list's search field and filters. Each change goes into the address, so Back undoes it. `children` are more filters. */
export function SearchBar({ noun, filter: { q, rule, mine }, href, children }: RenderableProps<SearchBarProps>) {
  const [typed, setTyped] = useState(q ?? "");
  useEffect(() => setTyped(q ?? ""), [q]);
  const go = (change: SharedFilter) => (location.hash = href({ q: typed.trim() || undefined, ...change }));
  // The chosen rule is listed even if it was removed, because its tasks and cards remain.
  const rules = new Set([...(useOverview()?.rules.map(({ name }) => name) ?? []), ...(rule ? [rule] : [])]);
  const submit = (event: Event) => {
    event.preventDefault();
    go({});
  };
  return (
    <div class="search">
      <form class="field" role="search" onSubmit={submit}>
        <Icon name="search" />
        <input
          type="search"
          aria-label={`Search ${noun}`}
          placeholder={`Search ${noun}`}
          enterkeyhint="search"
          autocapitalize="none"
          autocomplete="off"
          maxLength={200}
          value={typed}
          onInput={({ currentTarget: { value } }) => {
            setTyped(value);
            if (value === "" && q !== undefined) go({ q: undefined });
          }}
        />
      </form>
      <select
        aria-label="Rule"
        value={rule ?? ""}
        onChange={({ currentTarget }) => go({ rule: currentTarget.value || undefined })}
      >
        <option value="">All rules</option>
        {[...rules].map((name) => (
          <option value={name}>{name}</option>
        ))}
      </select>
      {children}
      <button class="button" aria-pressed={mine === "true"} onClick={() => go({ mine: mine ? undefined : "true" })}>
        Mine
      </button>
    </div>
  );
}
