// The contract of a source that polls.
import { openSource } from "../hub/intake/sources.js";
import type { ServiceSample } from "../plugins/samples.js";
import { ServiceError, type SourceEvent } from "../sources/source.js";
import { compileFor, expectSame, expectThat, startService, type Check, type Subject } from "./check.js";

const MAX_BATCHES = 1000;

export const POLLER_CONTRACT: Check<ServiceSample>[] = [
  {
    name: "a poll gives events with keys, and polling again gives no new key",
    async run(subject) {
      const { poll } = await start(subject);
      const keys = (await poll()).map(({ key }) => key);
      expectThat(keys.length > 0, "The sample's response gave no event.");
      expectThat(!keys.includes(undefined), "An event has no key, so each poll would store it again.");
      const fresh = (await poll()).flatMap(({ key }) => (keys.includes(key) ? [] : key));
      expectSame("The list of new keys", fresh, []);
    },
  },
  {
    name: "an error or an outage is a ServiceError, and never an empty result",
    async run(subject) {
      const { service, poll } = await start(subject);
      const expectFailure = async (cause: string) => {
        const error = await poll().catch((thrown: unknown) => thrown);
        expectThat(error instanceof ServiceError, `A poll that meets ${cause} does not fail.`);
        expectThat(!error.details.isLasting, `${cause} passes by itself, but gives a lasting error: ${error.message}`);
      };
      service.status = 503;
      await expectFailure("A 503");
      service.stop();
      await expectFailure("A refused connection");
    },
  },
];

async function start(subject: Subject<ServiceSample>) {
  const service = await startService(subject);
  const it = { use: subject.use, ...subject.sample.settings(service.url) };
  const { sources, secrets } = compileFor(subject, { sources: { it } });
  const opened = sources[0] && openSource(sources[0], secrets);
  if (opened && "problem" in opened) throw new Error(opened.problem);
  const poller = opened?.poller;
  expectThat(poller, "The source has no poller.");
  const cursors: Record<string, unknown> = {};
  const context = { cursors, signal: new AbortController().signal, isKnown: () => false, mask: (text: string) => text };
  const poll = async () => {
    const batches: SourceEvent[][] = [];
    for await (const { events, cursor } of poller.poll(context)) {
      expectThat(batches.push(events) < MAX_BATCHES, "The poll does not end.");
      if (cursor) cursors[cursor.name] = cursor.value;
    }
    return batches.flat();
  };
  return { service, poll };
}
