import { useRef, useState } from "preact/hooks";
import { formatCount, plural } from "../../text/phrases.js";
import type { GoalView } from "../../views/goals.js";
import { formatSpend, formatUsd } from "../../wording/spend.js";
import { useQuery } from "../query.js";
import { Time } from "./time.js";
import { Fold } from "./context.js";
import { Pending } from "./page.js";
import { toast } from "./toast.js";

const UNITS = ["rounds", "tokens", "usd"] as const;
const DECISIONS = { work: "Work", "read-only": "Read only", wait: "Wait" };

/** Shows a goal's progress, what it may do next and why, and how much of today's quota it has used. */
export function GoalSummary({ state, progress: { all, left }, next, held, quota, today }: GoalView) {
  const limited = UNITS.filter((unit) => quota[unit]);
  const progress = (
    <div>
      <small>Progress</small>
      <Meter label="Todos finished" value={all - left} max={all}>
        {all === 0 ? "No todos" : `${formatCount(all - left)} of ${plural(all, "todo")} finished`}
      </Meter>
    </div>
  );
  if (state === "closed")
    return (
      <div class="goal-summary is-closed">
        {progress}
        <p>
          <span class="kind">Closed</span> No more work starts for this goal.
        </p>
      </div>
    );
  return (
    <div class="goal-summary">
      {progress}
      <div>
        <small>Next</small>
        <p class={held ? "caution" : undefined}>
          <b>{held ? "Held" : DECISIONS[next.decision]}:</b> {next.text}
          {next.until && [", and goes on ", <Time at={next.until} />]}
        </p>
      </div>
      <div>
        <small>Today's quota</small>
        {limited.map((unit) => {
          const [used, most] = [today[unit], quota[unit] ?? 0];
          return (
            <Meter key={unit} label={`Quota of ${unit}`} value={used} max={most}>
              {unit === "usd"
                ? `${formatSpend(today)} of ${formatUsd(most)}`
                : `${formatCount(used)} of ${plural(most, unit.slice(0, -1))}`}
            </Meter>
          );
        })}
        {limited.length === 0 && <p>None; {plural(today.rounds, "round")} so far</p>}
      </div>
    </div>
  );
}

function Meter({ label, value, max, children }: { label: string; value: number; max: number; children: string }) {
  return (
    <p class="meter">
      {children}
      <progress aria-label={label} value={value} max={max || 1} />
    </p>
  );
}

/** Shows a goal's hand-off. The text holds every todo, so it is fetched only while its fold is open. */
export function HandOff({ goal }: { goal: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Fold name="Hand-off" summary="The whole goal in Markdown, as each of its tasks gets it" onToggle={setOpen}>
      {isOpen && <Markdown goal={goal} />}
    </Fold>
  );
}

function Markdown({ goal }: { goal: string }) {
  const query = useQuery<{ handOff: string }>(`goals/${goal}/hand-off`);
  const element = useRef<HTMLPreElement>(null);
  if (!query.data) return <Pending {...query} />;
  const { handOff } = query.data;
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(handOff);
      toast.set({ text: "Copied." });
    } catch {
      // Browsers offer the clipboard only over HTTPS or on localhost.
      if (element.current) getSelection()?.selectAllChildren(element.current);
      toast.set({ text: "This browser lets only you copy. The text is selected." });
    }
  };
  return (
    <div class="answer">
      <pre class="output" ref={element} tabIndex={0}>
        {handOff}
      </pre>
      <div class="choices">
        <button class="button" onClick={() => void copy()}>
          Copy
        </button>
      </div>
    </div>
  );
}
