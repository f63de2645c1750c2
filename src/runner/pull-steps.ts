import type { ActionResult } from "../core/actions/proposal.js";
import type { PullStepResult } from "../core/pulls/rows.js";
import { ServiceError } from "../sources/source.js";
import { setAwakeTimeout } from "../system/timers.js";
import { maskedErrorMessage } from "../text/failures.js";
import { WorkspaceRuntime } from "../workspace/runtime.js";
import { merge } from "./delivery/merge.js";
import { publish, sign } from "./delivery/publish.js";
import { updateFromBase } from "./delivery/update.js";
import { createReporter } from "./output-sanitizer.js";
import type { ActionLaunch, PullStepPlan } from "./plan.js";
import type { Report } from "./record-entries.js";

const stepped = (result: PullStepResult): ActionResult => ({ kind: "stepped", result });

/** Runs a built-in step of a delivery. Only an update runs the task's code, and it does so in the sandbox. */
export async function runPullStep(
  launch: ActionLaunch,
  plan: PullStepPlan,
  stop: AbortSignal,
  onLine: Report,
): Promise<ActionResult> {
  const { step } = plan;
  const token = launch.values[plan.deliver.token] ?? "";
  const secrets = [token, ...launch.secrets];
  const { progress: report } = createReporter(secrets, onLine);
  const timeUp = new AbortController();
  const cancelTimeout = step.do === "update" && setAwakeTimeout(launch.plan.timeoutMs, () => timeUp.abort());
  const signal = AbortSignal.any([stop, timeUp.signal]);
  let runtime: WorkspaceRuntime | undefined;
  try {
    if (step.do === "merge") return stepped(await merge(plan, step, { home: launch.home, token, report, signal }));
    runtime = await WorkspaceRuntime.open(launch.plan.workspace, launch.home, { cancellation: { signal } });
    if (step.do === "update") return await updateFromBase(runtime, launch, plan, { signal, report: onLine });
    if (step.do === "sign") return stepped(await sign(runtime, launch, plan));
    return stepped(await publish(runtime, launch, plan, step, { token, report }));
  } catch (error) {
    if (timeUp.signal.aborted)
      return stepped({
        is: "failed",
        error: "merging the base and verifying took longer than a round may",
        isLasting: true,
      });
    const isLasting = error instanceof ServiceError ? error.details.isLasting : undefined;
    return stepped({ is: "failed", error: maskedErrorMessage(error, secrets), isLasting });
  } finally {
    if (cancelTimeout) cancelTimeout();
    runtime?.network.close();
  }
}
