import { setTimeout as sleep } from "node:timers/promises";
import type { RoundId } from "../core/ids.js";
import type { RoundResult } from "../core/results.js";
import { hasEnded, type Round } from "../core/rows.js";
import { Attachment, collect, launchRunner } from "../runner/client.js";
import { RoundFolder } from "../runner/folder.js";
import type { FunctionAgent } from "../runner/function.js";
import { forTheLog } from "../runner/result.js";
import type { Store } from "../store/store.js";
import type { Home } from "../system/home.js";
import { whenClosed } from "../system/sockets.js";
import { createMask } from "../text/mask.js";
import { placeFor, type Machine } from "./machine.js";
import { planOf } from "./plans.js";
import { Presence } from "./presence.js";
import { confidentialValues } from "./rules.js";

/** How long the hub that began a round is given to start its runner, before another does. */
const HEAD_START_MS = 2000;
const CLAIM_CHECK_MS = 50;

export interface Following {
  store: Store;
  home: Home;
  machine: Machine;
  functions: ReadonlyMap<string, FunctionAgent>;
  now(): number;
  finish(round: Round, result: RoundResult): Promise<unknown>;
  progress(round: Round, line: string): void;
  fail(error: unknown): void;
}

interface Followed {
  /** Asks the round to end. */
  stop: AbortController;
  /** Stops watching, and leaves the round to run. */
  leave: AbortController;
  done: Promise<unknown>;
}

/** Sees every running round to its result, whichever hub began it. */
export class Follower {
  private readonly followed = new Map<RoundId, Followed>();

  constructor(private readonly hub: Following) {}

  /** Brings what it watches into line with the log. The rounds that this hub has just `begun` are its to launch. */
  sync(begun: RoundId[]): void {
    const { state } = this.hub.store;
    const running = state.runningRounds();
    for (const [id, { leave }] of this.followed) if (!running.some((round) => round.id === id)) leave.abort();
    for (const round of running) {
      const followed = this.followed.get(round.id) ?? this.follow(round, begun.includes(round.id));
      if (hasEnded(state.get("tasks", round.task))) followed.stop.abort();
    }
  }

  /** Commits the results of the runners that are gone, and waits for none that is not. */
  async collectFinished(): Promise<void> {
    for (const round of this.hub.store.state.runningRounds()) {
      const folder = this.folderOf(round);
      if (!folder.isClaimed()) continue;
      const live = await Attachment.to(folder, () => {});
      if (live) live.detach();
      else await this.hub.finish(round, collect(folder));
    }
  }

  /** Runners go on without this hub. Function agents cannot, so their rounds end and will be retried. */
  async close(): Promise<void> {
    const all = [...this.followed.values()];
    for (const { leave } of all) leave.abort();
    await Promise.all(all.map(({ done }) => done));
  }

  private follow(round: Round, isOwn: boolean): Followed {
    const [stop, leave] = [new AbortController(), new AbortController()];
    const done = this.awaitResult(round, isOwn, stop.signal, leave.signal)
      .then((result) => result && this.hub.finish(round, result))
      .catch((error: unknown) => this.hub.fail(error))
      .finally(() => this.followed.delete(round.id));
    this.followed.set(round.id, { stop, leave, done });
    return { stop, leave, done };
  }

  /** Nothing if it was told to leave first. */
  private async awaitResult(
    round: Round,
    isOwn: boolean,
    stop: AbortSignal,
    leave: AbortSignal,
  ): Promise<RoundResult | undefined> {
    if (round.hub !== undefined) {
      const agent = isOwn ? this.hub.functions.get(round.agent) : undefined;
      if (agent) return this.runHere(round, agent, AbortSignal.any([stop, leave]));
      // This hub's own round with no function running is one whose result could not be committed.
      const host = round.hub === this.hub.machine.hub ? undefined : await Presence.visit(this.hub.home, round.hub);
      if (host) onAbort(leave, () => host.destroy());
      if (host) await whenClosed(host);
      return leave.aborted ? undefined : { kind: "lost" };
    }

    const folder = this.folderOf(round);
    if (!isOwn) await this.giveHeadStart(round, folder, leave);
    if (!isOwn && leave.aborted) return undefined;
    const failure = folder.isClaimed() ? undefined : await this.launch(round, folder);
    if (failure) return failure;

    const runner = await Attachment.to(folder, (line) => this.hub.progress(round, line));
    if (runner) {
      onAbort(stop, () => runner.stop());
      onAbort(leave, () => runner.detach());
      await runner.ended;
    }
    return leave.aborted ? undefined : collect(folder);
  }

  private async giveHeadStart(round: Round, folder: RoundFolder, leave: AbortSignal): Promise<void> {
    const remainingMs = Math.min(round.startedAt + HEAD_START_MS - this.hub.now(), HEAD_START_MS);
    for (
      let waitedMs = 0;
      waitedMs < remainingMs && !folder.isClaimed() && !leave.aborted;
      waitedMs += CLAIM_CHECK_MS
    ) {
      await sleep(CLAIM_CHECK_MS);
    }
  }

  /** Starts the runner. If there will be none, it shuts the round to any late one and returns the result. */
  private async launch(round: Round, folder: RoundFolder): Promise<RoundResult | undefined> {
    const { store, machine, home } = this.hub;
    const giveUp = (result: RoundResult) => (folder.claim("nobody") ? result : undefined);
    const task = store.state.get("tasks", round.task);
    const { rule, version } = store.state.get("rules", round.rule);
    if (hasEnded(task)) return giveUp({ kind: "stopped" });
    if (version !== round.version || "lack" in placeFor(machine, rule, task)) return giveUp({ kind: "lost" });

    const plan = store.snapshot(() => planOf(store, round));
    const variables = Object.entries(plan.env).map(([name, ref]) => ({
      name,
      ref,
      value: machine.secrets.resolve(ref) ?? "",
    }));
    const named = variables.filter(({ ref }) => ref.startsWith("env:")).map(({ value }) => value);
    const complaint = await launchRunner({
      plan,
      home: home.root,
      folder: folder.path,
      env: Object.fromEntries(variables.map(({ name, value }) => [name, value])),
      secrets: [...named, ...confidentialValues(store.state, machine.secrets)],
    });
    return giveUp({ kind: "transient", error: `The runner did not start: ${complaint}` });
  }

  private async runHere(round: Round, agent: FunctionAgent, signal: AbortSignal): Promise<RoundResult> {
    const { store, machine } = this.hub;
    const plan = store.snapshot(() => planOf(store, round));
    const { runFunction } = await import("../runner/function.js");
    const result = await runFunction(agent, plan, signal);
    return forTheLog(result, createMask(confidentialValues(store.state, machine.secrets)));
  }

  private folderOf(round: Round): RoundFolder {
    return new RoundFolder(this.hub.home.roundFolder(round));
  }
}

function onAbort(signal: AbortSignal, callback: () => void): void {
  if (signal.aborted) callback();
  else signal.addEventListener("abort", callback, { once: true });
}
