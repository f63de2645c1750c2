import type { RecordedFact } from "../core/facts.js";
import { waitAtMost } from "../system/timers.js";
import type { ViewContext } from "../views/items.js";
import { BackgroundServices } from "./background/services.js";
import { commitCommand } from "./commands/call.js";
import type { Capabilities, Deps } from "./engine/capabilities.js";
import type { Engine } from "./engine/engine.js";
import type { Scheduler } from "./engine/scheduler.js";
import { call, setContext, type HubContext } from "./hub-context.js";
import { Hub } from "./hub.js";
import type { PressCommands } from "./outbox/deps.js";
import { followFacts } from "./reads.js";

/** A hub as autoloop's own ways in see it: the public `Hub`, and the engine's interface for them to pass to other parts. */
export class InternalHub extends Hub {
  readonly engine: Capabilities & ViewContext & Readonly<Pick<Engine, "openedAtSeq" | "lostFacts">>;
  readonly pressCommands: PressCommands = {
    call: (name, input, person, requestKey) => call(this, name, input, {}, { requestKey, person }),
    runOnce: (requestKey, command) => commitCommand(this.engine, command, () => {}, { requestKey }),
  };

  constructor(engine: Engine, { caller, calls }: Pick<HubContext, "caller" | "calls">) {
    super();
    this.engine = engine;
    const services = new BackgroundServices(engine, this.pressCommands);
    const idle = () => untilIdle(engine, services);
    const close = () => services.close().then(() => engine.close());
    const context = { deps: engine, caller, calls, idle, close };
    setContext(this, context);
    setContext(this.goals, context);
  }

  /** Like `subscribe`, for autoloop's own listeners: an error of the listener counts as a failure of the hub. */
  follow(listener: (fact: RecordedFact) => void, { after }: { after: number }): () => void {
    return followFacts(this.engine, after, listener);
  }
}

interface IdleDeps extends Deps<"store" | "commit" | "until" | "assertOpen" | "isAnotherServing"> {
  readonly scheduler: Scheduler;
}

const HANDOVER_TIMEOUT_MS = 3000;
const SERVICES_TIMEOUT_MS = 30_000;

/** Resolves when no job in the hub's scope is running or about to start, and the background services have done what is due. */
async function untilIdle(deps: IdleDeps, services: BackgroundServices): Promise<void> {
  await deps.commit(() => {});
  do {
    await untilRoundsAreOver(deps);
    // The services may start more work, for example by fetching an answer that a channel had kept.
    await services.settled(SERVICES_TIMEOUT_MS);
    deps.assertOpen();
  } while (deps.store.snapshot(() => deps.scheduler.isBusy()));
}

async function untilRoundsAreOver(deps: IdleDeps): Promise<void> {
  const { scheduler } = deps;
  for (;;) {
    // Both questions are asked of one snapshot, because another hub could start the task between two reads.
    const { isLacking } = await deps.until(() => !scheduler.isBusy() && { isLacking: scheduler.isLacking() });
    // A serving hub may have the secret or the program that this hub lacks, so it gets a moment to start the task.
    if (!isLacking || !(await deps.isAnotherServing())) return;
    const takenOver = deps.until(() => !scheduler.isLacking());
    if (!(await waitAtMost(HANDOVER_TIMEOUT_MS, takenOver))) return;
  }
}
