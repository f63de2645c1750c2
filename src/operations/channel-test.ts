import type { CardId } from "../core/ids.js";
import { canNotify } from "../system/desktop.js";
import { cardView, type CardView } from "../views/items.js";
import type { Deps } from "../hub/engine/capabilities.js";
import { describeChannelFault } from "../wording/channels.js";
import { DESKTOP } from "../core/rules/settings.js";
import { settingsOf } from "../core/rules/queries.js";
import { AutoloopError } from "../text/errors.js";

type ChannelTestDeps = Deps<"home" | "store" | "scope" | "run" | "begin" | "until" | "isAnotherServing">;

export interface ChannelTest {
  card: CardId;
  /** Whether the channel has buttons, so that an answer can come back without `serve`. */
  hasButtons: boolean;
  /** Resolves when the card has been sent, or with the `error` that keeps it from being sent. */
  sent(): Promise<{ error?: string }>;
  /** Resolves when the card is closed, or with the `error` that keeps an answer from coming back. */
  answered(): Promise<{ card?: CardView; error?: string }>;
}

/** Sends a test card to a channel. A running `serve` sends the card, and otherwise this hub does. */
export async function testChannel(deps: ChannelTestDeps, name: string): Promise<ChannelTest> {
  const { state } = deps.store;
  const isServed = await deps.isAnotherServing();
  if (name === DESKTOP.name && !isServed) {
    const isPresent = settingsOf(state).desktop ?? canNotify();
    if (!isPresent)
      throw new AutoloopError(
        "refused",
        'There is no desktop here. It needs a display and notify-send, no ssh, and no "desktop": false.',
      );
    await deps.run({ type: "offer-desktop", isPresent });
  }
  const facts = await deps.run({ type: "test-channel", channel: name });
  const { card, copy } = facts.find((fact) => fact.type === "copy.queued") ?? {};
  if (!card || !copy) throw new Error("The test card was not queued");
  const [{ kindOfChannel }, { loadKind }] = await Promise.all([
    import("../channels/kinds.js"),
    import("../plugins/lookup.js"),
  ]);
  const { use, plugin } = state.get("channels", name).channel;
  const found = plugin === undefined ? undefined : loadKind(deps.home.root, "channel", use);
  const kind = found && "definition" in found ? found.definition : kindOfChannel(use);
  const hasButtons = Boolean(kind?.capabilities.maxButtons);
  if (!isServed) deps.scope.channels.add(name);
  await deps.begin();

  return {
    card,
    hasButtons,
    sent: () =>
      deps.until(() => {
        const { ref, error: refusal } = state.get("copies", copy);
        const { outage, trouble } = state.find("channels", name) ?? {};
        const error = refusal ?? outage?.error ?? (trouble?.with === "settings" ? trouble.error : undefined);
        return ref === undefined ? error !== undefined && { error } : {};
      }),
    answered: () =>
      deps.until(() => {
        const [row, trouble] = [state.get("cards", card), state.find("channels", name)?.trouble];
        return row.state === "open"
          ? trouble && { error: describeChannelFault(trouble) }
          : { card: cardView(state, row) };
      }),
  };
}
