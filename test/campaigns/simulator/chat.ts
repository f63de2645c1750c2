// Two services in memory. "chat" can edit its messages, and keeps a press until it is confirmed. "robot" only sends.
import * as z from "zod";
import { ChannelError } from "../../../src/channels/channel.js";
import { CHANNEL_KINDS } from "../../../src/channels/kinds.js";
import { machine } from "./machine.js";

export const APPROVER = "7";

const kind = (fields) => ({
  settings: z.object({ chat: z.string() }),
  secretKeys: [],
  rates: [{ requests: 10, perMs: 1000 }],
  capabilities: { maxSize: 4000, sizeOf: (text) => text.length, maxButtons: 0 },
  ...fields,
});

export function registerChannels() {
  const send = (chat) => (message) => machine.chat.request(chat, undefined, message);
  CHANNEL_KINDS.set("robot", kind({ answeredBy: "link", connect: ({ chat }) => ({ send: send(chat) }) }));
  CHANNEL_KINDS.set(
    "chat",
    kind({
      answeredBy: "presser",
      keepsAnswers: true,
      capabilities: { ...kind().capabilities, maxButtons: 5, takesText: true },
      connect: ({ chat }) => ({
        send: send(chat),
        update: (ref, message) => machine.chat.request(chat, ref, message),
        answers: { key: chat, listen: (listener) => machine.chat.listen(listener) },
      }),
    }),
  );
}

export class Chat {
  /** By the service's name for each: `{ chat, message }`. */
  messages = new Map();
  /** Every version with buttons that a phone may still show. */
  pressable = [];
  presses = [];
  /** `down`, `refusing`, or `mute`: it takes a message, and its reply is lost. */
  trouble = undefined;

  constructor(life) {
    this.life = life;
  }

  setTrouble(trouble) {
    this.trouble = trouble;
    this.wakeListener?.();
  }

  /** Services and thumbs both repeat a press. `incoming` has a `press` or a `message`, and `onAccepted`. */
  receive(incoming) {
    for (let times = this.life.dice.oneIn(3) ? 2 : 1; times > 0; times -= 1) this.presses.push(incoming);
    this.wakeListener?.();
  }

  async request(chat, known, message) {
    const hub = machine.current;
    await hub.sleep();
    if (this.trouble === "down")
      throw new ChannelError("channel", "it is down", this.life.dice.pick([undefined, 5000]));
    if (this.trouble === "refusing") throw new ChannelError("message", "it was refused");
    const ref = known ?? `m${this.messages.size}`;
    this.messages.set(ref, { chat, message });
    if (message.buttons.length > 0) this.pressable.push({ ref, message });
    await hub.sleep(this.life.dice.oneIn(10) ? 300 : 0);
    if (this.trouble === "mute") throw new ChannelError("channel", "it did not reply");
    return ref;
  }

  async listen({ signal, once, onReady, onPress, onMessage }) {
    const hub = machine.current;
    await hub.sleep();
    if (this.trouble !== "down") onReady();
    while (!signal.aborted) {
      if (this.trouble === "down") throw new ChannelError("channel", "it is down");
      const [next] = this.presses;
      if (!next && once) return;
      if (next) {
        const { isAccepted } = (await (next.press ? onPress(next.press) : onMessage(next.message))) ?? {};
        if (isAccepted) next.onAccepted();
        else this.life.count("press refused");
        await hub.sleep();
        this.presses.shift();
      } else {
        await new Promise((resolve) => {
          this.wakeListener = () => hub.after(0, resolve);
          signal.onabort = resolve;
        });
      }
    }
  }
}
