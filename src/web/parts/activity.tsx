import type { ComponentChild } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { TaskId } from "../../core/ids.js";
import type { Overview } from "../../views/inbox.js";
import { formatCost, formatUsd, compactCount } from "../../wording/spend.js";
import { latestLines } from "../live-updates.js";
import { hrefOf } from "../hrefs.js";
import { Icon, type IconName } from "./icon.js";
import { Section } from "./page.js";
import { Time } from "./time.js";

const SHOWN = 4;

/** The column beside the cards: what is failing, running, queued and due, with the spend and the latest answers. */
export function Activity({
  running,
  actions,
  queued,
  sleeping,
  counts,
  rules,
  paused,
  spend,
  answered,
  ...rest
}: Overview) {
  const jobs = [...running, ...actions];
  const pulls = sleeping.filter(({ pullRequest, wakesAt }) => pullRequest && !wakesAt);
  const upcoming = rules
    .flatMap(({ name, nextRunAt, paused: isPaused }) => (nextRunAt && !isPaused && !paused ? { name, nextRunAt } : []))
    .toSorted((a, b) => a.nextRunAt.localeCompare(b.nextRunAt));
  return (
    <aside class="activity" aria-label="Activity">
      <Failing title="Failing channels" among={rest.channels} />
      <Failing title="Failing sources" among={rest.sources} />
      <Failing title="Rules that cannot start" among={rules} />
      <Section title="Running">
        {jobs.map(jobEntry)}
        {jobs.length === 0 && <p class="aside">No agent is working.</p>}
      </Section>
      <Entries title="Queued" note={counts.queued > SHOWN && <a href="#/tasks?state=queued">All {counts.queued}</a>}>
        {queued.slice(0, SHOWN).map(({ id, rule, reason }) => (
          <Entry key={id} href={hrefOf(id)} icon="queued" title={rule} end={id} detail={reason} />
        ))}
      </Entries>
      <Entries title="Pull requests" note={pulls.length > SHOWN && <a href="#/tasks?state=sleeping">All</a>}>
        {pulls.slice(0, SHOWN).map(({ id, rule, subject, reason }) => (
          <Entry key={id} href={hrefOf(id)} icon="sleeping" title={subject ?? rule} end={id} detail={reason} />
        ))}
      </Entries>
      <Entries title="Workers">{rest.workers.map(workerEntry)}</Entries>
      <Entries title="Next runs">
        {upcoming.slice(0, SHOWN).map(({ name, nextRunAt }) => (
          <Entry key={name} href="#/rules" icon="sleeping" title={name} end={<Time at={nextRunAt} />} />
        ))}
      </Entries>
      <Section title="Spend today">
        <a class="budget" href="#/spend">
          <b>{formatCost(spend.today)}</b>
          <span>Up to {formatUsd(spend.limits.dailyUsd)} may be billed</span>
          <progress aria-label="Share of the daily dollars" value={spend.today.usd} max={spend.limits.dailyUsd} />
          {/* A subscription bills no dollars, so it moves only the bar of tokens. */}
          <span>
            <b>{compactCount(spend.today.tokens)}</b> of {compactCount(spend.limits.dailyTokens)} tokens
          </span>
          <progress aria-label="Share of the daily tokens" value={spend.today.tokens} max={spend.limits.dailyTokens} />
        </a>
      </Section>
      <Entries title="Answered lately">
        {answered.map(({ id, title, closing, declined }) => (
          <Entry
            key={id}
            href={hrefOf(id)}
            icon={declined ? "declined" : "done"}
            title={title}
            end={id}
            detail={closing}
          />
        ))}
      </Entries>
    </aside>
  );
}

/** A section that is left out while it has no entries. */
function Entries(props: { title: string; note?: ComponentChild; children: ComponentChild[] }) {
  return props.children.length > 0 ? <Section {...props} /> : null;
}

function Failing({ title, among }: { title: string; among: { name: string; error?: string }[] }) {
  const failing = among.filter(({ error }) => error);
  return (
    <Entries title={title} note={failing.length > SHOWN && <a href="#/rules">All {failing.length}</a>}>
      {failing.slice(0, SHOWN).map(({ name, error }) => (
        <Entry key={name} href="#/rules" icon="failed" title={name} detail={error} />
      ))}
    </Entries>
  );
}

function jobEntry({ id, task, rule }: Overview["running" | "actions"][number]) {
  const detail = <LatestLine task={task as TaskId} />;
  return <Entry key={id} href={hrefOf(task)} icon="running" title={rule} end={task} detail={detail} />;
}

function workerEntry({ name, present, running, capacity, error }: Overview["workers"][number]) {
  const load = present ? `${running} of ${capacity}` : "Not there";
  return <Entry key={name} href="#/tasks" icon={present ? "done" : "failed"} title={name} end={load} detail={error} />;
}

function Entry(props: { href: string; icon: IconName; title: string; end?: ComponentChild; detail?: ComponentChild }) {
  return (
    <a class="entry" href={props.href}>
      <Icon name={props.icon} />
      <b class="truncate">{props.title}</b>
      <small>{props.end}</small>
      {props.detail && <span>{props.detail}</span>}
    </a>
  );
}

function LatestLine({ task }: { task: TaskId }) {
  const [line, setLine] = useState(latestLines.value[task]);
  useEffect(() => latestLines.listen(() => setLine((before) => latestLines.value[task] ?? before)), [task]);
  return <samp class="truncate">{line || "working"}</samp>;
}
