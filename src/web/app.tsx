import { useEffect, useLayoutEffect } from "preact/hooks";
import { plural, formatCount } from "../text/phrases.js";
import type { Overview } from "../views/inbox.js";
import { isSignedOut } from "./api.js";
import { followPastedLink, keepDestination } from "./login.js";
import { onKey } from "./shortcuts.js";
import { OverviewContext, useQuery, useOverview } from "./query.js";
import { PAGES } from "./pages/pages.js";
import { Dialogs, Tools } from "./parts/dialogs.js";
import { Empty, Page } from "./parts/page.js";
import { SignInSheet, Standalone } from "./parts/standalone.js";
import { Toast } from "./parts/toast.js";
import { currentRoute, restorePosition } from "./route.js";
import { useObserved } from "./observable.js";
import { Brand, Icon } from "./parts/icon.js";

export function App() {
  return useObserved(isSignedOut) ? <SignedOut /> : <Shell />;
}

function Shell() {
  const route = useObserved(currentRoute);
  const overview = useQuery<Overview>("overview").data;
  const decisions = overview?.waiting.decisions ?? 0;

  useLayoutEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  useEffect(() => {
    document.title = decisions > 0 ? `(${decisions}) autoloop` : "autoloop";
    // Only some browsers can put a count on a home screen's icon, and they may refuse to.
    if ("setAppBadge" in navigator) navigator.setAppBadge(decisions).catch(() => {});
  }, [decisions]);
  useLayoutEffect(restorePosition, [route]);

  const page = PAGES.find(({ section }) => section === route.section);
  const [List, Item] = [page?.List, page?.Item];
  return (
    <OverviewContext.Provider value={overview}>
      <Navigation current={page?.within ?? route.section} />
      <main>
        {route.id !== undefined && Item ? (
          <Item key={route.id} id={route.id} query={route.query} />
        ) : List ? (
          <List query={route.query} />
        ) : (
          <Page title="Not found">
            <Empty icon="search" title="There is no such page">
              <a href="#/">Go to the inbox</a>
            </Empty>
          </Page>
        )}
        <p class="visually-hidden" role="status">
          {overview && plural(overview.counts.cards, "open card")}
        </p>
        <Toast />
      </main>
      <Dialogs />
    </OverviewContext.Provider>
  );
}

function SignedOut() {
  useEffect(() => {
    document.title = "Sign in · autoloop";
    keepDestination();
    return followPastedLink();
  }, []);
  return (
    <Standalone>
      <SignInSheet title="Sign in" takesLink>
        <p>This browser's login has ended. Run this where autoloop is serving, and open the link that it prints.</p>
      </SignInSheet>
    </Standalone>
  );
}

/** The main navigation: a sidebar, or on a phone, tabs along the bottom. */
function Navigation({ current }: { current: string }) {
  const decisions = useOverview()?.waiting.decisions ?? 0;
  return (
    <nav class="navigation" aria-label="Main">
      <Brand />
      <div class="tabs">
        {PAGES.map(
          ({ section, tab }) =>
            tab && (
              <a key={section} href={`#/${section}`} aria-current={section === current ? "page" : undefined}>
                <Icon name={tab.icon} />
                {tab.label}
                {section === "" && decisions > 0 && <span class="count">{formatCount(decisions)}</span>}
              </a>
            ),
        )}
      </div>
      <Tools />
    </nav>
  );
}
