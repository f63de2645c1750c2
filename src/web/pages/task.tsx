import { useEffect, useState } from "preact/hooks";
import { plural } from "../../text/phrases.js";
import type { ReviewContext } from "../../views/review-context.js";
import type { RoundView } from "../../views/items.js";
import type { TaskDetail } from "../../views/details.js";
import { cardHeading, withPlainBreaks } from "../../wording/card-details.js";
import { describeRefusedHosts } from "../../wording/network.js";
import { describeUsage } from "../../wording/reasons.js";
import { summarizeOpinion } from "../../wording/reviews.js";
import { whyUnverified } from "../../wording/workspace.js";
import { post, withQuery } from "../api.js";
import { IfRole } from "../me.js";
import { Chain } from "../parts/chain.js";
import { ContextFolds } from "../parts/context.js";
import { TaskPanel } from "../parts/conversation/panel.js";
import { Page, Pending, Properties, State } from "../parts/page.js";
import { RetryTask } from "../parts/retry-task.js";
import { TakeWork } from "../parts/take.js";
import { Time } from "../parts/time.js";
import { FixedWidthLabel, WriteButton } from "../parts/write-button.js";
import { hrefOf, hrefOfGoal } from "../hrefs.js";
import type { HashRoute } from "../route.js";
import { useQuery } from "../query.js";

const TASKS = { label: "Tasks", href: "#/tasks" };

export function TaskPage({ id, query }: { id: string } & Pick<HashRoute, "query">) {
  const task = useQuery<TaskDetail>(`tasks/${id}`);
  return (
    <Page
      title={id}
      parent={TASKS}
      actions={
        task.data?.ended === false && (
          <IfRole role="member" approvers={task.data.approvers}>
            <StopButton id={id} />
          </IfRole>
        )
      }
    >
      {task.data ? <TaskDetails task={task.data} round={query.round} /> : <Pending {...task} />}
    </Page>
  );
}

/** Redirects to the page of the round's task, with its conversation opened at that round. */
export function RoundPage({ id }: { id: string }) {
  const round = useQuery<RoundView>(`rounds/${id}`);
  const task = round.data?.task;
  useEffect(() => {
    if (task) location.replace(withQuery(hrefOf(task), { round: id }));
  }, [id, task]);
  return (
    <Page title={id} parent={TASKS}>
      <Pending {...round} />
    </Page>
  );
}

function TaskDetails({ task, round }: { task: TaskDetail; round?: string }) {
  const { id, rule, subject, state, reason, hold, cards } = task;
  return (
    <div class="columns">
      <div class="stack">
        <div class="task-main">
          <div class="lead">
            <h2>{subject ?? rule}</h2>
            {task.refusedHosts && <p class="aside">{describeRefusedHosts(task.refusedHosts)}</p>}
            {reason && cards.length === 0 && (
              <p class={`prose ${state === "failed" ? "fault" : hold ? "caution" : "note"}`}>
                {`${hold ? "Held" : "Reason"}: ${withPlainBreaks(reason)}`}
              </p>
            )}
            <RetryTask key={id} {...task} />
            {cards.map((card) => (
              <a key={card.id} class="awaited panel" href={hrefOf(card.id)} data-row>
                <span class={`kind ${card.kind}`}>{card.kind}</span>
                <b>{cardHeading(card)}</b>
                <span>Answer {card.id}</span>
              </a>
            ))}
          </div>
          <TaskPanel key={id} task={task} round={round} />
        </div>
        {task.verify && <Evidence {...task} />}
        <TakeWork key={id} {...task} />
        <Chain event={task.chain} current={id} />
      </div>
      <TaskProperties {...task} />
    </div>
  );
}

/** The latest result of verify, and any doubt about it. */
function Evidence({ id, rounds, running }: TaskDetail) {
  const { verify, doubt } = useQuery<ReviewContext>(`tasks/${id}/context`, `${rounds} ${running}`).data ?? {};
  return <ContextFolds verify={verify} doubt={doubt} />;
}

function TaskProperties(task: TaskDetail) {
  const { state, verified, rule, latestRounds, rounds, usage, roundsOfUnknownCost } = task;
  const unpriced = roundsOfUnknownCost > 0 && `${plural(roundsOfUnknownCost, "round")} unknown`;
  const uncommitted = task.changes?.uncommitted?.length ? ", not all committed" : "";
  const changedTests = task.verify?.changedTests;
  const doubt = changedTests && <span class="caution">No, {whyUnverified(changedTests)}</span>;
  const properties = {
    State: <State state={state} />,
    Verified: verified !== undefined && (verified ? "Yes" : (doubt ?? "No, only the agent's word")),
    Review: task.review && (
      <span class={task.review.verdict === "approved" ? undefined : "caution"}>{summarizeOpinion(task.review)}</span>
    ),
    From: task.changes?.start.commit && <code>{task.changes.start.commit.slice(0, 8)}</code>,
    Changed: task.changes && `${plural(task.changes.count, "file")}${task.undone ? ", undone" : uncommitted}`,
    Rule: <a href={withQuery("#/tasks", { rule })}>{rule}</a>,
    Goal: task.goal && <a href={hrefOfGoal(task.goal)}>{[task.goal, task.todo].filter(Boolean).join(", ")}</a>,
    Agent: latestRounds.findLast(({ role }) => !role)?.agent,
    Worker: task.worker,
    Attached: task.attachedBy,
    Rounds: `${rounds}`,
    Cost: [describeUsage(usage), unpriced].filter(Boolean).join("; "),
    Branch: task.branch && <code>{task.branch}</code>,
    "Pull request": task.pullRequest && (
      <a href={task.pullRequest.url} target="_blank" rel="noreferrer">
        {task.pullRequest.url}
      </a>
    ),
    Wakes: task.wakesAt && <Time at={task.wakesAt} />,
    Began: <Time at={task.createdAt} />,
  };
  return <Properties of={properties} />;
}

/** Stops a task after a second tap on another button, because stopping cuts its round short and withdraws its cards. */
function StopButton({ id }: { id: string }) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {isAsking && (
        <WriteButton tone="danger" write={() => post(`tasks/${id}/stop`)}>
          Stop {id} now
        </WriteButton>
      )}
      <button class="button" data-steady onClick={() => setAsking(!isAsking)}>
        <FixedWidthLabel longest="Cancel">{isAsking ? "Cancel" : "Stop"}</FixedWidthLabel>
      </button>
    </>
  );
}
