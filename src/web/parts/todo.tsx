import { useState } from "preact/hooks";
import { escapeHiddenCharacters } from "../../text/hidden-characters.js";
import { plural, shorten } from "../../text/phrases.js";
import type { TodoView } from "../../views/goals.js";
import { capitalize } from "../../wording/sentences.js";
import { withPlainBreaks } from "../../wording/card-details.js";
import { whyUnverified } from "../../wording/workspace.js";
import { post } from "../api.js";
import { hrefOf } from "../hrefs.js";
import { IfRole } from "../me.js";
import { Confirm, WriteButton } from "./write-button.js";
import { Time } from "./time.js";

const MAX_TEXT_LENGTH = 160;

/** What a todo needs to know of its goal. */
export interface TodoContext {
  goal: string;
  isOpen: boolean;
  approvers?: string[];
}

export function Todo({ todo, goal, isOpen, approvers }: TodoContext & { todo: TodoView }) {
  const { id, text, state, mine, priority, after, waitsFor, verify, attempts, setback, cards, lease, evidence } = todo;
  const task = todo.task ?? (evidence ? evidence.task : todo.lastTask);
  const [isExpanded, setExpanded] = useState(false);
  const isLong = [text, verify, setback, evidence?.summary].some((each = "") => each.length > MAX_TEXT_LENGTH);
  const fit = (words: string) => withPlainBreaks(isExpanded ? words : shorten(words, MAX_TEXT_LENGTH));
  const change = (verb: string) => post(`goals/${goal}/${verb}`, { todo: id });
  const isLive = isOpen && state !== "done" && state !== "dropped";
  return (
    <article class="todo panel" aria-label={`Todo ${id}`} tabIndex={-1} data-row>
      <header>
        {id}
        {mine && <span class="kind question">Yours</span>}
        {state === "parked" && <span class="kind approval">Stopped</span>}
        {state === "dropped" && <span class="kind">Dropped</span>}
        {priority !== 0 && <span>priority {priority}</span>}
        {task && <a href={hrefOf(task)}>{task}</a>}
      </header>
      <p class="todo-text">{state === "dropped" ? <s>{fit(text)}</s> : fit(text)}</p>
      {after.length > 0 && (
        <p>{fit(waitsFor.length > 0 ? `Waits for ${waitsFor.join(", ")}` : `After ${after.join(", ")}`)}</p>
      )}
      {todo.held && <p class="caution">Cannot start: {withPlainBreaks(todo.held.reason)}</p>}
      {evidence?.summary && <p>{fit(evidence.summary)}</p>}
      {verify && state !== "dropped" && (
        <p>
          {evidence ? <span class="good">Passed</span> : "Verify"} <code>{fit(escapeHiddenCharacters(verify))}</code>
        </p>
      )}
      {evidence?.changedTests && (
        <details class="caution">
          <summary>Not verified: {whyUnverified(evidence.changedTests)}</summary>
          <pre>{escapeHiddenCharacters(`${evidence.changedTests.finding}\n\n${evidence.changedTests.diff}`)}</pre>
        </details>
      )}
      {evidence && (
        <p>
          {evidence.commit && [<code>{evidence.commit.slice(0, 8)}</code>, " · "]}
          {evidence.by} · <Time at={evidence.at} />
        </p>
      )}
      {setback && (
        <p class="caution">
          {plural(attempts, "attempt")}. {fit(capitalize(setback))}
        </p>
      )}
      {lease && (
        <p>
          With {lease.by}, whose lease ends <Time at={lease.until} />
        </p>
      )}
      {(isLive || isLong) && (
        <div class="todo-buttons">
          {cards.map((card) => (
            <a key={card} class="button" href={hrefOf(card)}>
              Answer {card}
            </a>
          ))}
          {isLive && state === "parked" && (
            <IfRole role="member" approvers={approvers}>
              <WriteButton write={() => change("retry")}>Retry</WriteButton>
            </IfRole>
          )}
          {isLong && (
            <button class="button quiet" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
              {isExpanded ? "Less" : "Read all"}
            </button>
          )}
          {isLive && (
            <IfRole role="owner">
              <Confirm label="Drop" confirmation={`Drop ${id}`} act={() => change("drop")}>
                {`${todo.task ? `${todo.task} is stopped. ` : ""}What waits for it goes ahead without it.`}
              </Confirm>
            </IfRole>
          )}
        </div>
      )}
    </article>
  );
}
