import { useRef, useState } from "preact/hooks";
import { formatCount } from "../../text/phrases.js";
import type { Board, BoardColumn } from "../../views/board.js";
import { withPlainBreaks } from "../../wording/card-details.js";
import { post, withQuery } from "../api.js";
import { IfRole } from "../me.js";
import { Observable, useObserved } from "../observable.js";
import { Confirm } from "../parts/write-button.js";
import { GoalSummary, HandOff } from "../parts/goal.js";
import { Icon, type IconName } from "../parts/icon.js";
import { LiveCard } from "../parts/inbox-card.js";
import { NewTodo } from "../parts/new-todo.js";
import { Page, Pending, Section } from "../parts/page.js";
import { Time } from "../parts/time.js";
import { Todo, type TodoContext } from "../parts/todo.js";
import { hrefOf } from "../hrefs.js";
import { useQuery } from "../query.js";
import { useHistoryState } from "../route.js";

const FIRST_TODOS = 10;
const MAX_TODOS = 1000;
const MAX_OPEN_CARDS = 5;

type LaneContent = Omit<BoardColumn, "name"> & { name: BoardColumn["name"] | "left" };

const HEADINGS: Record<LaneContent["name"], { title: string; icon: IconName; none: string }> = {
  blocked: { title: "Blocked", icon: "sleeping", none: "No todo waits for another." },
  ready: { title: "Ready", icon: "queued", none: "Nothing is ready to start." },
  working: { title: "Working", icon: "play", none: "No agent is working." },
  yours: { title: "Waiting for you", icon: "awaiting", none: "No todo awaits you." },
  left: { title: "Left unfinished", icon: "stopped", none: "" },
  done: { title: "Done", icon: "done", none: "Nothing is done yet." },
};

export function BoardPage({ id }: { id: string }) {
  const todoLimit = useHistoryState("todos", () => new Observable(FIRST_TODOS));
  const limit = useObserved(todoLimit);
  const query = useQuery<Board>(withQuery(`goals/${id}/board`, { limit }));
  // The last board stays on the page while one with more todos is fetched, so that typed text is not lost.
  const last = useRef(query.data);
  const board = (last.current = query.data ?? last.current);
  const showMore = () => todoLimit.set(Math.min(limit * 5, MAX_TODOS));
  return (
    <Page title={id} parent={{ label: "Goals", href: "#/goals" }}>
      {board ? <GoalBoard board={board} onMore={showMore} /> : <Pending {...query} />}
    </Page>
  );
}

function GoalBoard({ board, onMore }: { board: Board; onMore: () => void }) {
  const { name, objective, rule, branch, manual, columns, cards, decisions } = board;
  const isOpen = board.state === "open";
  return (
    <div class="stack board">
      <div class="lead">
        <p class="prose objective">{withPlainBreaks(objective)}</p>
        <p class="aside">
          Rule <a href={withQuery("#/tasks", { rule })}>{rule}</a>
          {branch && [", on the branch ", <code>{branch}</code>]}
          {manual && isOpen && ". Its todos are left to outside agents"}.
        </p>
        <div class="panel padded">
          <GoalSummary {...board} />
        </div>
      </div>
      <Cards open={cards} />
      <div class={isOpen ? "lanes" : "lanes is-closed"}>
        {(isOpen ? columns : closedColumns(columns)).map((column) => (
          <Lane
            key={column.name}
            column={column}
            goal={name}
            isOpen={isOpen}
            approvers={board.approvers}
            onMore={onMore}
          />
        ))}
      </div>
      <div class="folds">
        {isOpen && (
          <IfRole role="owner">
            <NewTodo goal={name} />
          </IfRole>
        )}
        <HandOff goal={name} />
      </div>
      {decisions.length > 0 && <Decisions decisions={decisions} />}
      {isOpen && (
        <IfRole role="owner">
          <div class="todo-buttons">
            <Confirm label="Close the goal" confirmation="Close it for good" act={() => post(`goals/${name}/close`)}>
              Its tasks are stopped and its cards withdrawn. It cannot be opened again.
            </Confirm>
          </div>
        </IfRole>
      )}
    </div>
  );
}

/** A closed goal has no todo that is ready or waits for anybody, so its board has only what is done and what is not. */
function closedColumns(columns: BoardColumn[]): LaneContent[] {
  const unfinished = columns.filter(({ name }) => name !== "done");
  const count = unfinished.reduce((sum, column) => sum + column.count, 0);
  const left = { name: "left", count, todos: unfinished.flatMap(({ todos }) => todos) } as const;
  return [...(count > 0 ? [left] : []), ...columns.filter(({ name }) => name === "done")];
}

/** Shows a goal's cards. As in the inbox, a card that closes keeps its place and a new card goes to the end. */
function Cards({ open }: { open: string[] }) {
  const shown = useRef<string[]>([]);
  const [, redraw] = useState({});
  const all = (shown.current = [...new Set([...shown.current, ...open.slice(0, MAX_OPEN_CARDS)])]);
  if (all.length === 0) return null;
  const clear = () => {
    shown.current = all.filter((id) => open.includes(id));
    redraw({});
  };
  const note = (
    <button class="button quiet" disabled={all.every((id) => open.includes(id))} onClick={clear}>
      Clear closed
    </button>
  );
  const title = open.length > MAX_OPEN_CARDS ? `Cards: ${MAX_OPEN_CARDS} of ${open.length}` : "Cards";
  return (
    <Section title={title} note={note}>
      <div class="feed">
        {all.map((id) => (
          <LiveCard key={id} id={id} />
        ))}
      </div>
    </Section>
  );
}

function Lane({ column, onMore, ...rest }: TodoContext & { column: LaneContent; onMore: () => void }) {
  const { name, count, todos } = column;
  const { title, icon, none } = HEADINGS[name];
  return (
    <section class={`lane ${name}`} aria-label={title}>
      <h2>
        <Icon name={icon} />
        {title} <small>{formatCount(count)}</small>
      </h2>
      {todos.map((todo) => (
        <Todo key={todo.id} todo={todo} {...rest} />
      ))}
      {count === 0 && <p class="aside">{none}</p>}
      {count > todos.length && (
        <button class="button" onClick={onMore}>
          Show more
        </button>
      )}
    </section>
  );
}

function Decisions({ decisions }: Pick<Board, "decisions">) {
  return (
    <Section title="Decisions">
      <div class="rows panel">
        {decisions.toReversed().map(({ card, question, answer, by, at }) => (
          <a key={card} class="goal" href={hrefOf(card)} data-row>
            <span>
              {withPlainBreaks(question)} <b>{withPlainBreaks(answer)}</b>
              <br />
              <span class="aside">
                {card} · {by} · <Time at={at} />
              </span>
            </span>
          </a>
        ))}
      </div>
    </Section>
  );
}
