import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TaskDetail } from "../../../views/details.js";
import { cardHeading, describeEventOrigin, withPlainBreaks } from "../../../wording/card-details.js";
import { describeAnswer, describePlace } from "../../../wording/conversation.js";
import { match } from "../../../wording/sentences.js";
import { hrefOf } from "../../hrefs.js";
import { Fields } from "../context.js";
import { Icon, type IconName } from "../icon.js";
import { Command } from "../text.js";
import { dayAndTime } from "../time.js";
import { Call } from "./call.js";
import type { ItemOf, Row } from "./rows.js";

/** Draws one row of a conversation. Only a person's own words get a bubble, so an agent's text cannot pose as theirs. */
export function ConversationRow({ row, task }: { row: Row; task: TaskDetail }) {
  const time = row.at && <time dateTime={row.at}>{dayAndTime(row.at)}</time>;
  const content = match<Row, "kind", ComponentChildren>(row, "kind", {
    event: ({ event }) => <EventRow event={event} />,
    said: ({ by, message, text, quote, comments = [] }) => (
      <Bubble who={by} time={time} status={!task.running && task.unread.includes(message) ? "Not read yet" : undefined}>
        {quote && <blockquote>{withPlainBreaks(quote)}</blockquote>}
        {text && <p class="prose">{withPlainBreaks(text)}</p>}
        {comments.map((comment) => [
          <blockquote>
            <b>{describePlace(comment)}</b>
            {comment.quote && <code>{withPlainBreaks(comment.quote)}</code>}
          </blockquote>,
          <p class="prose">{withPlainBreaks(comment.text)}</p>,
        ])}
      </Bubble>
    ),
    answer: (answer) => (
      <Bubble who={`${answer.by} answered ${answer.card}`} time={time}>
        <p class="prose">{withPlainBreaks(describeAnswer(answer))}</p>
      </Bubble>
    ),
    round: ({ round, agent, worker }) => (
      <p class="turn">
        <b>{agent}</b> {worker ? `${round} on ${worker}` : round} {time}
      </p>
    ),
    action: ({ action, command }) => [
      <p class="turn">
        <b>Approved action</b> {action} {time}
      </p>,
      <Command lines={command.split("\n")} />,
    ],
    message: ({ text }) => <p class="prose">{withPlainBreaks(text)}</p>,
    call: (call) => <Call call={call} result={row.result} isRunning={call.job === task.running} />,
    result: (result) => <Call result={result} />,
    output: ({ text }) => <pre class="output">{text}</pre>,
    reply: ({ text, summary }) => [summary && <p class="prose">{withPlainBreaks(summary)}</p>, <Remark text={text} />],
    card: ({ card }) => (
      <a class="asked" href={hrefOf(card.id)}>
        <span>
          <span class={`kind ${card.kind}`}>{card.kind}</span>
          <b>{cardHeading(card)}</b>
          <small>{task.awaits.includes(card.id) ? "Answer" : card.id}</small>
        </span>
        {card.command !== undefined && <Command lines={card.command.split("\n")} />}
        {card.text && <span class="prose">{withPlainBreaks(card.text)}</span>}
      </a>
    ),
    verify: ({ text, verified, exitCode, output }) => [
      output && <pre class="output">{output}</pre>,
      <Remark text={text} icon={verified ? "done" : exitCode ? "failed" : "awaiting"} />,
    ],
    gap: ({ text }) => <Remark text={`${text}.`} icon="warning" />,
    note: ({ text, output }) => [output && <pre class="output">{output}</pre>, <Remark text={text} />],
  });
  return <>{content}</>;
}

function Bubble(props: { who: string; time: ComponentChildren; status?: string; children: ComponentChildren }) {
  return (
    <div class="said">
      <small>
        {props.who} {props.time}
      </small>
      <div class="bubble">{props.children}</div>
      {props.status && <small>{props.status}</small>}
    </div>
  );
}

/** A line in autoloop's own voice. */
function Remark({ text, icon = "dot" }: { text: string; icon?: IconName }) {
  return (
    <p class={`remark with-${icon}`}>
      <Icon name={icon} />
      <span>{withPlainBreaks(text)}</span>
    </p>
  );
}

function EventRow({ event }: Pick<ItemOf<"event">, "event">) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="step" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="events" />
        <span class="truncate">{event.headline ?? describeEventOrigin(event)}</span>
        <small>{event.id}</small>
      </summary>
      {isOpen && (
        <div>
          <Fields event={event} />
          <p class="aside">
            <a href={hrefOf(event.id)}>{event.id}</a>: {describeEventOrigin(event)}
          </p>
        </div>
      )}
    </details>
  );
}
