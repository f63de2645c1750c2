import { ChannelError, type ChannelConnection } from "../../channels/channel.js";
import type { Command } from "../../core/decide.js";
import { revisionOf, type CardCopy, type SendResult } from "../../core/outbox/rows.js";
import { settingsOf } from "../../core/rules/queries.js";
import type { Channel } from "../../core/rules/settings.js";
import { pluginStamp } from "../../plugins/lookup.js";
import { tryLock, type Lock } from "../../store/lock.js";
import { firstRefusedCopy, nextCopy } from "../../store/queries.js";
import { canNotify } from "../../system/desktop.js";
import { sleepUnlessAborted } from "../../system/timers.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { ServiceGroup, type BackgroundService } from "../background/service.js";
import { TimerLoop } from "../engine/timer-loop.js";
import { listenForAnswers } from "./answer-listener.js";
import { messageForCopy } from "./card-message.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { digestOfSecrets } from "./links.js";
import { resolveChannel, type ResolvedChannel } from "./resolve-channel.js";

/** How soon to try again when another hub holds the channel or a commit has failed. No signal says when that is over. */
const RECHECK_MS = 2000;

/** Keeps one `ChannelSender` for each channel, and replaces it when the channel's settings or secrets change. */
export function createOutbox(deps: OutboxDeps, commands: PressCommands): ServiceGroup {
  const { secrets } = deps.machine;
  return new ServiceGroup(() =>
    deps.store.state.channels().map(({ id, channel, setSeq }) => ({
      name: id,
      version: JSON.stringify([
        setSeq,
        Object.values(channel.secrets).map((ref) => secrets.resolve(ref)),
        channel.plugin && pluginStamp(deps.home.root, "channel", channel.use),
      ]),
      create: () => new ChannelSender(deps, commands, channel),
    })),
  );
}

type UsableChannel = Exclude<ResolvedChannel, { problem: string }>;

/**
 * Sends and updates the copies of cards in one channel. A lock lets one hub at a time hold the channel. A serving hub
 * keeps the lock and listens for answers. Any other hub holds the lock only while it has something to send.
 */
export class ChannelSender implements BackgroundService {
  private readonly loop = new TimerLoop({
    dueInMs: () => (this.mustCollectAnswers || (this.keepsChannel && !this.lock) ? 0 : this.nextCopyInMs()),
    run: () => this.sendDue().finally(() => !this.listening && !this.keepsChannel && this.releaseLock()),
    onError: (error) => {
      this.deps.warn(error);
      return RECHECK_MS;
    },
  });
  private found?: ResolvedChannel;
  private lock?: Lock;
  private line?: ChannelConnection;
  private listening?: Promise<void>;
  /** A send's result that is not committed yet. It is kept so that a failed commit does not send the message again. */
  private unreported?: Command;
  private digest?: string;
  private hasReported = false;
  private hasCollected = false;

  constructor(
    private readonly deps: OutboxDeps,
    private readonly commands: PressCommands,
    private readonly channel: Channel,
  ) {}

  wake(): void {
    this.loop.wake();
  }

  async idle(): Promise<void> {
    await this.loop.idle();
    this.loop.wake();
    await this.loop.idle();
  }

  /** Stops sending. A send in progress is finished and recorded, or the next hub would send that message again. */
  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.listening]);
    this.releaseLock();
  }

  /** The channel's kind is looked up at first use, so that a command which sends nothing loads no plugin. */
  private get resolved(): ResolvedChannel {
    return (this.found ??= resolveChannel(this.channel, this.deps.machine.secrets));
  }

  private get keepsChannel(): boolean {
    const { scope } = this.deps;
    return scope.kind === "all" || scope.channels.has(this.channel.name);
  }

  /** Whether this is a `tick` that has not yet fetched the answers which the service kept while no hub listened. */
  private get mustCollectAnswers(): boolean {
    if (this.deps.scope.kind !== "due" || this.hasCollected) return false;
    return "kind" in this.resolved && this.resolved.kind.keepsAnswers === true;
  }

  /** Connects if necessary and sends the copies that are due. If it cannot, it returns the milliseconds to wait. */
  private async sendDue(): Promise<number | undefined> {
    const { deps, commands, channel, resolved } = this;
    if (channel.use === "desktop" && !(settingsOf(deps.store.state).desktop ?? canNotify())) return Infinity;
    if (this.hasReported && !this.line) return Infinity;
    this.lock ??= tryLock(deps.home, "channel", channel.name);
    if (!this.lock) return RECHECK_MS;
    await this.recordSecretsDigest();
    const line = "problem" in resolved ? await this.giveUp(resolved.problem) : await this.connect(resolved);
    if (!line || "problem" in resolved) return Infinity;

    const listener = { deps, commands, channel, ...resolved, line, signal: this.loop.signal };
    if (this.keepsChannel && line.answers) this.listening ??= listenForAnswers({ ...listener, once: false });
    else if (this.mustCollectAnswers) await listenForAnswers({ ...listener, once: true });
    else if (!this.hasReported) await deps.run({ type: "report-channel", channel: channel.name });
    [this.hasReported, this.hasCollected] = [true, true];

    while (!this.loop.signal.aborted && this.nextCopyInMs() === 0) {
      const waitMs = this.unreported ? 0 : this.rateLimitWaitMs(resolved);
      const copy = nextCopy(deps.store, channel.name, deps.now());
      if (waitMs > 0) await sleepUnlessAborted(waitMs, this.loop.signal);
      else if (copy) {
        this.unreported ??= { type: "report-copy", copy: copy.id, result: await this.send(copy, line, resolved) };
        await deps.run(this.unreported);
        this.unreported = undefined;
      }
    }
    return undefined;
  }

  /**
   * Records a digest of the channel's secrets, whose change revokes the channel's links. Only the hub that holds the
   * channel does this, so a command that has other variables revokes nothing.
   */
  private async recordSecretsDigest(): Promise<void> {
    const { deps } = this;
    const channel = this.channel.name;
    if (this.digest !== undefined || settingsOf(deps.store.state).publicUrl === undefined) return;
    const digest = digestOfSecrets(deps, channel);
    if (digest !== undefined) await deps.run({ type: "note-secrets", channel, digest });
    this.digest = digest;
  }

  private async connect({ kind, settings, secrets }: UsableChannel): Promise<ChannelConnection | undefined> {
    try {
      return (this.line ??= await kind.connect(settings));
    } catch (error) {
      return this.giveUp(maskedErrorMessage(error, secrets));
    }
  }

  /** Reports that this hub cannot use the channel, and releases the lock, because another hub may have the missing secret. */
  private async giveUp(error: string): Promise<undefined> {
    const channel = this.channel.name;
    await this.deps.run({ type: "report-channel", channel, trouble: { with: "settings", error } });
    this.hasReported = true;
    this.releaseLock();
  }

  private async send(copy: CardCopy, line: ChannelConnection, { kind, secrets }: UsableChannel): Promise<SendResult> {
    const card = this.deps.store.state.get("cards", copy.card);
    const revision = revisionOf(card);
    const isOpen = card.state === "open";
    // In a channel that cannot edit messages, a second message tells the readers that the card is closed.
    const followsUp = !isOpen && card.topic.kind !== "notice" && !copy.isReminder;
    if (copy.ref === undefined ? !isOpen : !line.update && !followsUp) return { kind: "needless", revision };
    try {
      const message = messageForCopy(this.deps, copy, kind, this.listening !== undefined);
      if (copy.ref === undefined || !line.update) return { kind: "sent", ref: await line.send(message), revision };
      await line.update(copy.ref, message);
      return { kind: "sent", ref: copy.ref, revision };
    } catch (error) {
      const { scope = "message", retryAfterMs } = error instanceof ChannelError ? error : {};
      const reach = scope !== "chat" ? scope : copy.ref === undefined ? "channel" : "message";
      return { kind: "failed", scope: reach, retryAfterMs, error: maskedErrorMessage(error, secrets) };
    }
  }

  /** Milliseconds until the next copy may be sent, or Infinity if no copy is waiting. */
  private nextCopyInMs(): number {
    const { store, now } = this.deps;
    const { name } = this.channel;
    const at = nextCopy(store, name, now()) ? 0 : (firstRefusedCopy(store, name)?.retryAt ?? Infinity);
    const outageEndsAt = store.state.find("channels", name)?.outage?.retryAt ?? 0;
    return Math.max(Math.max(at, outageEndsAt) - now(), 0);
  }

  private rateLimitWaitMs({ kind }: UsableChannel): number {
    const { store, now } = this.deps;
    // A send with a time in the future was made before the clock was set back, and does not count.
    const sentAt = store.state.find("channels", this.channel.name)?.sentAt.filter((at) => at <= now()) ?? [];
    return Math.max(0, ...kind.rates.map(({ requests, perMs }) => (sentAt.at(-requests) ?? -Infinity) + perMs - now()));
  }

  private releaseLock(): void {
    this.lock?.release();
    this.lock = undefined;
  }
}
