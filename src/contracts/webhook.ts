// The contract of a source that takes requests.
import { compileValue } from "../config/compile.js";
import type { WebhookSample } from "../plugins/samples.js";
import { expectSame, expectThat, type Check, type Subject } from "./check.js";
import { serveSource } from "./webhook-site.js";

const NOTE = "按钮 100% a+b";
const TOO_LARGE_BYTES = 25 * 1024 * 1024 + 1;

export const WEBHOOK_CONTRACT: Check<WebhookSample>[] = [
  {
    name: "the rules are refused without its secret",
    async run(subject) {
      const { use, sample, home } = subject;
      const { secret } = await start(subject);
      const others = Object.entries(sample.settings).filter(([, value]) => value !== secret);
      const { problems = [] } = compileValue({ sources: { it: { use, ...Object.fromEntries(others) } } }, [], home);
      const key = Object.keys(sample.settings).find((each) => sample.settings[each] === secret) ?? "";
      const isRefused = problems.some(({ message }) => message.includes(key));
      expectThat(isRefused, `Rules without "${key}" are valid.`);
    },
  },
  {
    name: "an event is stored once, however often it is sent; another is new, also of an unknown type",
    async run(subject) {
      const { sample } = subject;
      const { send, sendSigned, bodyOf, secret, event, stored } = await start(subject);
      const body = bodyOf(NOTE);
      const headers = sample.headers(body, secret);
      expectSame("The answer to a good request", await send(headers, body), stored("e1"));
      expectSame("The answer to the same request", await send(headers, body), stored("e1", true));
      expectSame("The answer to the sender's retry", await sendSigned(bodyOf(NOTE)), stored("e1", true));
      expectSame("The answer to another event", await sendSigned(bodyOf("another")), stored("e2"));
      expectSame("The answer to an unknown type", await sendSigned(JSON.stringify(sample.unknown)), stored("e3"));
      expectSame("The first event's type", event("e1").type, sample.type);
      expectThat(event("e3").type.includes("pondered"), `An unknown type has become "${event("e3").type}".`);
    },
  },
  {
    name: "a missing, wrong, cut or non-ASCII proof gets 401 and stores nothing, and no secret is written down",
    async run(subject) {
      const { sample } = subject;
      const { send, sendSigned, bodyOf, secret, count, troubles, logBytes, stored } = await start(subject);
      const body = bodyOf(NOTE);
      const { [sample.proof]: right, ...unproven } = sample.headers(body, secret);
      expectThat(right, `The sample's headers have no "${sample.proof}".`);
      const [wrong, cut] = [sample.headers(body, `whsec_${btoa("another-key")}`)[sample.proof], right.slice(0, -4)];
      const odd = [`AAAA${right}AAAA`, `${cut}éééé`, `${cut}ÿ`, "\xe6\x8c\x89", "v1,", "v1="];
      const replies = [];
      for (const given of [undefined, "", wrong, cut, ...odd]) {
        replies.push(await send(given === undefined ? unproven : { ...unproven, [sample.proof]: given }, body));
        expectSame(`The status for the proof ${JSON.stringify(given)}`, replies.at(-1)?.status, 401);
      }
      expectSame("The number of events", count(), 0);
      expectSame("The answer to an event with the secret", await sendSigned(bodyOf(`it is ${secret}`)), stored("e1"));
      expectThat(logBytes().includes("it is [secret]"), "The event's data does not have the payload's note.");
      const written = logBytes() + JSON.stringify([replies, troubles]);
      expectThat(!written.includes(secret), "The secret is in the log or in an answer. Keep it out of event keys.");
    },
  },
  {
    name: "an empty, misshapen, large or huge body gets its own answer, and never a 5xx",
    async run(subject) {
      const { sample } = subject;
      const { send, sendSigned, bodyOf, secret, storedStatus } = await start(subject);
      expectSame("The status for an empty body", (await sendSigned("")).status, sample.empty ?? 400);
      const odd = { action: {}, alerts: [null], event: [], data: 5, object_kind: "note", issue: [], review: null };
      for (const text of ["{", "null", "[]", "{}", "7", JSON.stringify(odd), "[".repeat(1000)]) {
        const { status } = await sendSigned(text);
        expectThat([storedStatus, 400].includes(status), `The body ${text.slice(0, 30)} gets ${status}.`);
      }
      expectSame("The status for 1 MB", (await sendSigned(bodyOf("x".repeat(1_000_000)))).status, storedStatus);
      const huge = await send(sample.headers(bodyOf(NOTE), secret), "x".repeat(TOO_LARGE_BYTES));
      expectSame("The status for more than 25 MB", huge.status, 413);
    },
  },
  {
    name: "a signature does not fit another body",
    appliesTo: ({ proof, signsBody }) => signsBody ?? proof.includes("signature"),
    async run(subject) {
      const { send, bodyOf, secret } = await start(subject);
      const body = bodyOf("one");
      expectSame("The status", (await send(subject.sample.headers(body, secret), `${body} `)).status, 401);
    },
  },
  {
    name: "a request is taken inside the replay window, and refused outside it",
    appliesTo: ({ replayWindowMs }) => replayWindowMs !== undefined,
    async run(subject) {
      const { sample } = subject;
      const { send, bodyOf, secret, storedStatus } = await start(subject);
      for (const windows of [-1.5, -0.5, 0.5, 1.5]) {
        const aheadMs = windows * (sample.replayWindowMs ?? 0);
        const body = withClockAhead(aheadMs, () => bodyOf(`sent ${windows}`));
        const headers = withClockAhead(aheadMs, () => sample.headers(body, secret));
        const wanted = Math.abs(windows) < 1 ? storedStatus : 401;
        expectSame(`The status for a time ${aheadMs} ms from now`, (await send(headers, body)).status, wanted);
      }
    },
  },
];

async function start(subject: Subject<WebhookSample>) {
  const { sample } = subject;
  const site = await serveSource(subject, sample.settings);
  const [secret] = site.secrets;
  expectThat(secret, 'The sample has no secret. List the setting that proves a request in "secretKeys".');
  return {
    ...site,
    secret,
    bodyOf: (note: string) => JSON.stringify(sample.payload(note), undefined, 1),
    sendSigned: (body: string) => site.send(sample.headers(body, secret), body),
    stored: (id: string, duplicate = false) => ({ status: site.storedStatus, body: { events: [{ id, duplicate }] } }),
  };
}

/** Runs `act` with `Date.now()` and `new Date()` ahead of the real time. */
function withClockAhead<Result>(aheadMs: number, act: () => Result): Result {
  const real = Date;
  const now = () => real.now() + aheadMs;
  globalThis.Date = new Proxy(real, {
    get: (target, key): unknown => (key === "now" ? now : Reflect.get(target, key)),
    construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [now()]) as Date,
  });
  try {
    return act();
  } finally {
    globalThis.Date = real;
  }
}
