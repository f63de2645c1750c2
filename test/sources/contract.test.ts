import { describe, expect, onTestFinished, test, vi } from "vitest";
import { checksFor } from "../../src/contracts/check.js";
import { serveSource } from "../../src/contracts/webhook-site.js";
import { WEBHOOK_CONTRACT } from "../../src/contracts/webhook.js";
import { SOURCE_KINDS } from "../../src/sources/kinds.js";
import { subjectOf } from "../support/contracts.js";
import { SENDERS } from "../support/senders.js";

const ONLY_POLLS = ["watch"];

const serving = (settings) => serveSource(subjectOf(settings.use), settings);

function setClock(now) {
  vi.useFakeTimers({ toFake: ["Date"], now });
  onTestFinished(() => void vi.useRealTimers());
}

test("every kind of source that takes requests is in this suite", () => {
  const covered = new Set(Object.values(SENDERS).map(({ settings }) => settings.use));
  expect([...SOURCE_KINDS.keys()].filter((use) => !covered.has(use) && !ONLY_POLLS.includes(use))).toEqual([]);
});

describe.each(Object.entries(SENDERS))("%s", (_, sender) => {
  const sample = { ...sender, replayWindowMs: sender.signsTime ? 300_000 : undefined };
  test.for(checksFor(WEBHOOK_CONTRACT, sample))("$name", async ({ run }) => {
    await expect(run(subjectOf(sender.settings.use, sample))).resolves.toBeUndefined();
  });
});

const signing = Object.entries(SENDERS).filter(([, { proof }]) => proof.includes("signature"));

test.each(signing.filter(([, { signsTime }]) => signsTime))(
  "%s: a signed time holds for 5 minutes either way",
  async (_, { settings, headers, payload }) => {
    const { send } = await serving(settings);
    const [body, now] = [JSON.stringify(payload("one")), Date.UTC(2026, 2, 1)];
    setClock(now);
    const signed = headers(body, settings.secret);
    const statuses = [];
    for (const aheadS of [-301, -300, 300, 301]) {
      vi.setSystemTime(now + aheadS * 1000);
      statuses.push((await send(signed, body)).status);
    }
    expect(statuses).toEqual([401, 202, 202, 401]);
  },
);

describe("published signatures", () => {
  // GitHub's. The others publish none, and use the same HMAC. Its body is no JSON, so to pass is to get 400.
  const secret = "It's a Secret to Everybody";
  const hex = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

  test.each([
    ["github", "x-hub-signature-256", "sha256=", 400],
    ["gitea", "x-gitea-signature", "", 400],
    ["forgejo", "x-forgejo-signature", "", 400],
    ["sentry", "sentry-hook-signature", "", 400],
    ["pagerduty", "x-pagerduty-signature", "v1=", 400],
    ["grafana", "x-grafana-alerting-signature", "", 202],
  ])("%s passes GitHub's", async (use, header, prefix, status) => {
    const { send } = await serving({ use, secret });
    expect((await send({ [header]: prefix + hex }, "Hello, World!")).status).toBe(status);
    expect((await send({ [header]: `${prefix}${hex.slice(0, -1)}8` }, "Hello, World!")).status).toBe(401);
  });

  test.each([
    ["webhook", 202],
    ["gitlab", 400],
  ])("%s passes that of Standard Webhooks, also among others", async (use, status) => {
    const { send } = await serving({ use, secret: ["whsec", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"].join("_") });
    setClock(1_614_265_330_000);
    const headers = {
      "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
      "webhook-timestamp": "1614265330",
      "webhook-signature": "v1a,AAAA v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    };
    const body = '{"test": 2432232314}';
    expect((await send(headers, body)).status).toBe(status);
    expect((await send({ ...headers, "webhook-id": "msg_other" }, body)).status).toBe(401);
    expect((await send({ ...headers, "webhook-timestamp": "1614265331" }, body)).status).toBe(401);
  });
});
