import { useState } from "preact/hooks";
import type { RetryView } from "../../hub/commands/definitions/retry.js";
import type { Page } from "../../store/pages.js";
import { messageOf } from "../../text/errors.js";
import { plural } from "../../text/phrases.js";
import type { TaskView } from "../../views/items.js";
import type { RuleView } from "../../views/rules.js";
import { post } from "../api.js";
import { hrefOf } from "../hrefs.js";
import { IfRole } from "../me.js";
import { useQuery } from "../query.js";
import { toast } from "./toast.js";
import { Confirm, WriteButton } from "./write-button.js";

/** Offers to run a failed or stopped task again, or links to the task that has started its work over. */
export function RetryTask({ id, state, goal, retriedAs, approvers }: TaskView) {
  if (retriedAs)
    return (
      <p class="aside">
        Started over as <a href={hrefOf(retriedAs)}>{retriedAs}</a>.
      </p>
    );
  return (state === "failed" || state === "stopped") && goal === undefined ? (
    <IfRole role="member" approvers={approvers}>
      <RetryButtons id={id} />
    </IfRole>
  ) : null;
}

/** The ways to retry one task. A refusal stays on the page, since it says what to do instead. */
function RetryButtons({ id }: { id: string }) {
  const [to, setAgent] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const agents = [...new Set(useQuery<Page<RuleView>>("rules").data?.items.flatMap((rule) => rule.agents))];
  const retry = (fresh: boolean) =>
    post<RetryView>("retry", { tasks: [id], fresh, to }).then(
      ({ retried: [first] }) => {
        setRefusal(undefined);
        if (first && fresh) location.hash = hrefOf(first.task);
      },
      (error: unknown) => setRefusal(messageOf(error)),
    );
  return (
    <div class="retry">
      <WriteButton write={() => retry(false)}>Retry</WriteButton>
      <WriteButton write={() => retry(true)}>Start over</WriteButton>
      {agents.length > 1 && (
        <IfRole role="owner">
          <select
            aria-label="Agent"
            value={to ?? ""}
            onChange={(event) => setAgent(event.currentTarget.value || undefined)}
          >
            <option value="">Same agent</option>
            {agents.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </IfRole>
      )}
      {refusal && (
        <p class="prose fault" role="alert">
          {refusal}
        </p>
      )}
    </div>
  );
}

/** Offers to retry every failed task, or every one of a rule. */
export function RetryFailed({ rule }: { rule?: string }) {
  const retry = async () => {
    const { retried, skipped } = await post<RetryView>("retry", { failed: true, rule });
    const left = skipped[0] ? ` ${skipped.length} left out. ${skipped[0].reason}` : "";
    toast.set({ text: `Retrying ${plural(retried.length, "task")}.${left}` });
  };
  return (
    <div class="retry all">
      <Confirm label="Retry all" confirmation="Retry the failed tasks" act={retry}>
        Each runs again with its events and today's rule.
      </Confirm>
    </div>
  );
}
