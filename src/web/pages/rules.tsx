import type { ComponentChild, ComponentChildren } from "preact";
import type { Receipt } from "../../hub/intake/receipts.js";
import type { Page as PageOf } from "../../store/pages.js";
import { plural } from "../../text/phrases.js";
import type { RuleView, SourceView } from "../../views/rules.js";
import type { ChannelView } from "../../views/channels.js";
import { describeFailures, describeProblem } from "../../wording/faults.js";
import { capitalize } from "../../wording/sentences.js";
import { create, post, withQuery } from "../api.js";
import { IfRole } from "../me.js";
import { useOverview, useQuery } from "../query.js";
import { Icon, type IconName } from "../parts/icon.js";
import { Rows } from "../parts/lists.js";
import { Empty, Page, Section } from "../parts/page.js";
import { Time } from "../parts/time.js";
import { toast } from "../parts/toast.js";
import { FixedWidthLabel, WriteButton } from "../parts/write-button.js";

export function RulesPage() {
  const rules = useQuery<PageOf<RuleView>>("rules");
  const { paused = false, problems = [], channels = [], sources = [] } = useOverview() ?? {};
  const pauseAll = (
    <IfRole role="owner">
      <WriteButton write={() => (paused ? post("resume", { keepOwn: true }) : post("pause"))}>
        <Icon name={paused ? "play" : "pause"} />
        <FixedWidthLabel longest="Resume all">{paused ? "Resume all" : "Pause all"}</FixedWidthLabel>
      </WriteButton>
    </IfRole>
  );
  return (
    <Page title="Rules" actions={pauseAll}>
      <div class="stack">
        {problems.length > 0 && (
          <Section title="Errors in the rules files" note={<span>The last good rules stay in force</span>}>
            <pre class="prose fault">{problems.map(describeProblem).join("\n")}</pre>
          </Section>
        )}
        <Rows query={rules} row={(rule) => <Rule key={rule.name} rule={rule} areAllPaused={paused} />}>
          <Empty icon="rules" title="No rules yet">
            A rule says which events go to which agent. <code>autoloop init</code> writes a first one.
          </Empty>
        </Rows>
        <Listing title="Sources" rows={sources.map(sourceRow)} />
        <Listing title="Channels" rows={channels.map(channelRow)} />
      </div>
    </Page>
  );
}

function Listing({ title, rows }: { title: string; rows: ComponentChild[] }) {
  if (rows.length === 0) return null;
  return (
    <Section title={title}>
      <div class="rows panel">{rows}</div>
    </Section>
  );
}

function Rule({ rule, areAllPaused }: { rule: RuleView; areAllPaused: boolean }) {
  const { name, when, scheduled, agents, fallback, cwd, paused, nextRunAt, lastRunAt, failures, error } = rule;
  const isHeld = paused || areAllPaused;
  const run = async () => {
    const { id, tasks } = await create<Receipt>("run", { rule: name });
    toast.set({ text: isHeld ? "Queued until the rule resumes." : "Queued.", link: tasks[0] ?? id });
  };
  return (
    <div class="setting" role="group" aria-label={name} tabIndex={-1} data-row>
      <Icon name={error ? "failed" : isHeld ? "pause" : scheduled ? "sleeping" : "events"} />
      <div>
        <p>
          <a href={withQuery("#/tasks", { rule: name })}>{name}</a>
          {isHeld && <span class="chip caution">Paused</span>}
          {failures > 0 && <span class="chip bad">{capitalize(describeFailures(failures))}</span>}
        </p>
        <p class="aside">
          {scheduled ? <code>{when}</code> : when} → {agents.join(", then ")}
          {fallback && ` (fallback ${fallback})`}
          {cwd && ` in ${cwd}`}
        </p>
        {error && <p class="bad">Cannot start: {error}</p>}
      </div>
      <div class="setting-times">
        {nextRunAt && !isHeld && (
          <p>
            Next run <Time at={nextRunAt} />
          </p>
        )}
        <p class="aside">{lastRunAt ? ["Last ran ", <Time at={lastRunAt} />] : "Has not run"}</p>
      </div>
      <IfRole role="owner">
        <div class="setting-buttons">
          <WriteButton write={run}>Run now</WriteButton>
          <WriteButton disabled={areAllPaused} write={() => post(paused ? "resume" : "pause", { rule: name })}>
            <FixedWidthLabel longest="Resume">{isHeld ? "Resume" : "Pause"}</FixedWidthLabel>
          </WriteButton>
        </div>
      </IfRole>
    </div>
  );
}

function sourceRow({ polls, ...source }: SourceView) {
  return (
    <Connection {...source} icon="events">
      <p>{source.error ? "Failing" : polls ? "Polls" : "Takes webhooks"}</p>
    </Connection>
  );
}

function channelRow({ waiting, retryAt, ...channel }: ChannelView) {
  return (
    <Connection {...channel} icon="done">
      <p>{waiting > 0 ? `${plural(waiting, "message")} waiting` : "Nothing waiting"}</p>
      {retryAt && (
        <p class="aside">
          Next try <Time at={retryAt} />
        </p>
      )}
    </Connection>
  );
}

function Connection(props: { name: string; use: string; error?: string; icon: IconName; children: ComponentChildren }) {
  const { name, use, error, icon, children } = props;
  return (
    <div class="setting">
      <Icon name={error ? "failed" : icon} />
      <div>
        <p>
          <b>{name}</b> <span class="aside">{use}</span>
        </p>
        {error && <p class="bad">{error}</p>}
      </div>
      <div class="setting-times">{children}</div>
    </div>
  );
}
