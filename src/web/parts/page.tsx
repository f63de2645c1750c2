import type { ComponentChildren, RenderableProps } from "preact";
import type { TaskState } from "../../core/tasks/rows.js";
import { useOverview, staleReads, type QueryResult } from "../query.js";
import { isConnected } from "../live-updates.js";
import { useObserved } from "../observable.js";
import { dialog } from "./dialogs.js";
import { Icon, type IconName } from "./icon.js";
import { DefinitionList } from "./text.js";

interface PageProps {
  title: string;
  parent?: { label: string; href: string };
  actions?: ComponentChildren;
}

/** A page with its top bar. The bar has a fixed height, so that a warning in it moves nothing below. */
export function Page({ title, parent, actions, children }: RenderableProps<PageProps>) {
  return (
    <>
      <header class="bar">
        {parent && (
          <a class="crumb" href={parent.href}>
            {parent.label}
          </a>
        )}
        <h1>{title}</h1>
        <div class="bar-warning" role="status">
          <Warning />
        </div>
        {actions}
        <button class="button quiet on-phone" aria-label="Menu" onClick={() => dialog.set("menu")}>
          <Icon name="more" />
        </button>
      </header>
      <div class="page">{children}</div>
    </>
  );
}

export function Section({ title, note, children }: RenderableProps<{ title: string; note?: ComponentChildren }>) {
  return (
    <section class="section">
      <header>
        <h2>{title}</h2>
        {note}
      </header>
      {children}
    </section>
  );
}

export function Empty({ icon, title, children }: RenderableProps<{ icon: IconName; title: string }>) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Shows "Loading…", or the error, in place of data that has not arrived. */
export function Pending({ error, isSearch }: QueryResult<unknown> & { isSearch?: boolean }) {
  const text = isSearch ? "Searching… The first search of a long history takes a while." : "Loading…";
  if (error === undefined) return <p class="pending">{text}</p>;
  return (
    <Empty icon="warning" title="This cannot be shown">
      {error}
    </Empty>
  );
}

/** Lists names and their values, and leaves out the names that have no value. */
export function Properties({ of }: { of: Record<string, ComponentChildren> }) {
  return <DefinitionList class="details properties" entries={Object.entries(of).filter(([, value]) => value)} />;
}

export function State({ state }: { state: TaskState }) {
  return (
    <span class="state">
      <Icon name={state} />
      {state}
    </span>
  );
}

/** The top bar's one warning: a lost connection, stale data, something that fails, or a pause, in that order. */
function Warning() {
  const { channels = [], sources = [], rules = [], problems = [], paused } = useOverview() ?? {};
  const [isLive, [staleError]] = [useObserved(isConnected), useObserved(staleReads).values()];
  if (!isLive) return <Chip tone="caution" icon="running" text="Reconnecting…" />;
  if (staleError !== undefined) return <Chip tone="bad" icon="warning" text="Not up to date" title={staleError} />;
  const failure =
    describeFailing("Channel", channels) ??
    describeFailing("Source", sources) ??
    describeFailing("Rule", rules, "cannot start") ??
    (problems.length > 0 && "The rules have errors");
  if (failure) return <Chip tone="bad" icon="warning" text={failure} href="#/rules" />;
  return paused ? <Chip tone="caution" icon="pause" text="All rules are paused" href="#/rules" /> : null;
}

function Chip(props: { tone: string; icon: IconName; text: string; title?: string; href?: string }) {
  const { tone, icon, text, ...rest } = props;
  const Tag = rest.href ? "a" : "span";
  return (
    <Tag class={`chip ${tone}`} {...rest}>
      <Icon name={icon} />
      <span class="truncate">{text}</span>
    </Tag>
  );
}

function describeFailing(noun: string, all: { name: string; error?: string }[], verb?: string): string | undefined {
  const [first, ...others] = all.filter(({ error }) => error);
  if (others.length > 0) return `${others.length + 1} ${noun.toLowerCase()}s ${verb ?? "are failing"}`;
  return first && `${noun} ${first.name} ${verb ?? "is failing"}`;
}
