// The contract of a channel's connection, against a service that speaks HTTP and JSON.
import { ChannelError } from "../channels/channel.js";
import type { ChannelMessage } from "../channels/message.js";
import { resolveChannel } from "../hub/outbox/resolve-channel.js";
import type { ChannelSample } from "../plugins/samples.js";
import { compileFor, expectSame, expectThat, startService, type Check, type Subject } from "./check.js";

const CARD: ChannelMessage = {
  key: "c1-1",
  kind: "question",
  occasion: "opened",
  heading: "Question",
  title: "Aubergine",
  parts: [{ text: "Beetroot" }, { text: "Celery", isCode: true }],
  buttons: [],
  link: { label: "Answer", url: "https://autoloop.example.com/c/Daikon" },
  card: {},
};
const ODD_TEXTS = ["", "按钮 100% a+b", '"\\\n\0', "```<b>&*_[@all](", "\ud83d"];

export const CHANNEL_CONTRACT: Check<ChannelSample>[] = [
  {
    name: "a card reaches the service whole, with its link and its buttons, and gets an id",
    async run(subject) {
      const { service, line, kind } = await start(subject);
      const { maxButtons } = kind.capabilities;
      const buttons = maxButtons > 0 ? [{ label: "Endive", value: "Fennel" }] : [];
      expectThat(await line.send({ ...CARD, buttons }), '"send" gave no id.');
      const wanted = ["Aubergine", "Beetroot", "Celery", "Daikon", ...buttons.flatMap(Object.values<string>)];
      const lost = wanted.filter((word) => !service.requests.some((request) => request.includes(word)));
      expectSame("The list of words that did not arrive", lost, []);
      const isAnswerable = kind.answeredBy === "link" ? maxButtons === 0 : maxButtons > 0 && line.answers;
      expectThat(isAnswerable, 'A channel has buttons and "answers", or else is answered by "link" and has no button.');
    },
  },
  {
    name: "any text can be measured and sent",
    async run(subject) {
      const { line, kind } = await start(subject);
      const { sizeOf } = kind.capabilities;
      expectThat(sizeOf("a".repeat(100)) > sizeOf("a"), '"sizeOf" does not grow with the text.');
      for (const text of ODD_TEXTS) {
        expectThat(sizeOf(text) >= 0, `"sizeOf" is negative for ${JSON.stringify(text)}.`);
        await line.send({ ...CARD, title: `A ${text}`, parts: [{ text }, { text, isCode: true }] });
      }
    },
  },
  {
    name: "an error, a request to slow down or an outage keeps the card, and is never taken for success",
    async run(subject) {
      const { service, line } = await start(subject);
      const failureAt = async (status: number, cause = `status ${status}`) => {
        service.status = status;
        const error = await line.send(CARD).catch((thrown: unknown) => thrown);
        expectThat(error instanceof ChannelError, `A send that meets ${cause} does not fail.`);
        expectSame(`The scope of the error for ${cause}`, error.scope, "channel");
        return error;
      };
      await failureAt(503);
      await failureAt(401);
      expectSame('"retryAfterMs" after "Retry-After: 7"', (await failureAt(429)).retryAfterMs, 7000);
      service.status = 200;
      await line.send(CARD);
      service.stop();
      await failureAt(200, "a refused connection");
    },
  },
];

async function start(subject: Subject<ChannelSample>) {
  const service = await startService(subject);
  const it = { use: subject.use, ...subject.sample.settings(service.url) };
  const { channels: [channel] = [], secrets } = compileFor(subject, { channels: { it } });
  expectThat(channel, "The channel was not loaded.");
  const resolved = resolveChannel(channel, secrets);
  if ("problem" in resolved) throw new Error(resolved.problem);
  return { service, kind: resolved.kind, line: await resolved.kind.connect(resolved.settings) };
}
