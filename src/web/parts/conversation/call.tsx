import { useState } from "preact/hooks";
import { shorten } from "../../../text/phrases.js";
import { withPlainBreaks } from "../../../wording/card-details.js";
import { describeCallFailure, describeCallVerdict } from "../../../wording/conversation.js";
import { capitalize } from "../../../wording/sentences.js";
import { Icon, type IconName } from "../icon.js";
import { Command } from "../text.js";
import type { ItemOf } from "./rows.js";

const MAX_SUMMARY_LENGTH = 200;

interface CallProps {
  /** Absent if the call is on an earlier page than its result. */
  call?: ItemOf<"call">;
  result?: ItemOf<"result">;
  /** Whether the call's round is running. */
  isRunning?: boolean;
}

/** Shows a tool call in one line, which opens to its whole input, the gate's verdict and the output. */
export function Call({ call, result, isRunning }: CallProps) {
  const [isOpen, setOpen] = useState(false);
  const { tool, target = "", input, verdict, reason } = call ?? {};
  const failure = result && describeCallFailure(result);
  const objection = verdict === "held" || verdict === "refused" ? verdict : undefined;
  const ranIcon: IconName = result ? (failure ? "failed" : "done") : isRunning ? "running" : "nothing";
  const noResult = isRunning
    ? "It has no result yet."
    : "No result is shown: the round ended first, or it comes later.";
  return (
    <details class="step" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name={objection ? (objection === "held" ? "awaiting" : "stopped") : ranIcon} />
        {tool !== "shell" && <b>{tool ?? "The result of an earlier call"}</b>}
        <code class="truncate">{shorten(target, MAX_SUMMARY_LENGTH)}</code>
        {(objection ?? failure) && (
          <small class={objection === "held" ? "caution" : "bad"}>{objection ?? failure}</small>
        )}
      </summary>
      {isOpen && (
        <div>
          {tool === "shell" ? (
            <Command lines={target.split("\n")} />
          ) : (
            call && <pre class="output">{withPlainBreaks([target, input].filter(Boolean).join("\n")) || tool}</pre>
          )}
          {verdict && (
            <p class="aside">{[capitalize(describeCallVerdict(verdict)), reason].filter(Boolean).join(": ")}</p>
          )}
          {result?.output && <pre class="output">{result.output}</pre>}
          {!result?.output && !objection && <p class="aside">{result ? "It printed nothing." : noResult}</p>}
        </div>
      )}
    </details>
  );
}
