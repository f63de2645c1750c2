import type { TaskState } from "../../core/tasks/rows.js";
import type { Page as PageOf } from "../../store/pages.js";
import type { TaskView } from "../../views/items.js";
import { withQuery } from "../api.js";
import { IfRole } from "../me.js";
import { NewTask } from "../parts/new-task.js";
import { useQuery } from "../query.js";
import { FilterLinks, Pager, Rows } from "../parts/lists.js";
import { Empty, Page, State } from "../parts/page.js";
import { RetryFailed } from "../parts/retry-task.js";
import { SearchBar } from "../parts/search.js";
import { Time } from "../parts/time.js";
import { hrefOf } from "../hrefs.js";
import type { HashRoute } from "../route.js";

const STATES: TaskState[] = ["running", "awaiting", "queued", "sleeping", "done", "nothing", "failed", "stopped"];

export function TasksPage({ query: { q, state, rule, mine, before } }: Pick<HashRoute, "query">) {
  const page = useQuery<PageOf<TaskView>>(withQuery("tasks", { q, state, rule, mine, before }));
  const href = (change: object) => withQuery("#/tasks", { q, state, rule, mine, ...change });
  const hrefOfState = (each: string) => href({ state: each === "all" ? undefined : each });
  return (
    <Page title="Tasks">
      <IfRole role="owner">
        <NewTask rule={rule} />
      </IfRole>
      <SearchBar noun="tasks" filter={{ q, rule, mine }} href={href} />
      <div class="filters">
        <FilterLinks label="State" values={["all", ...STATES]} current={state ?? "all"} href={hrefOfState} />
      </div>
      {state === "failed" && !q && !mine && Boolean(page.data?.items.length) && (
        <IfRole role="member">
          <RetryFailed rule={rule} />
        </IfRole>
      )}
      <Rows query={page} row={taskRow} isSearch={Boolean(q)}>
        {(q ?? state ?? rule ?? mine ?? before) ? (
          <Empty icon="search" title={page.data?.next ? "None among these tasks" : "No task matches"}>
            {page.data?.next ? (
              "There may be older ones."
            ) : (
              <a class="button" href="#/tasks">
                Show all tasks
              </a>
            )}
          </Empty>
        ) : (
          <Empty icon="tasks" title="No tasks yet">
            A task begins when a rule takes an event, or with <code>autoloop do</code>. You can also{" "}
            <a href="#/rules">run a rule now</a>.
          </Empty>
        )}
      </Rows>
      <Pager next={page.data?.next} isFirst={before === undefined} href={(start) => href({ before: start })} />
    </Page>
  );
}

function taskRow({ id, state, rule, subject, reason, hold, summary, verdict, branch, changedAt }: TaskView) {
  const detail = [state === "done" && verdict, branch, hold ? `Held: ${reason}` : (reason ?? summary)];
  return (
    <a key={id} class="row" href={hrefOf(id)} data-row>
      <span class="row-id">{id}</span>
      <span class="row-title">
        <b>{rule}</b> {subject !== rule && subject}
      </span>
      <span class={hold ? "row-detail caution" : "row-detail"}>{detail.filter(Boolean).join(" · ")}</span>
      <State state={state} />
      <Time at={changedAt} />
    </a>
  );
}
