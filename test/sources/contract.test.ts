import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { listen } from "../../src/http/server.js";
import { openHub } from "../../src/hub/open.js";
import { SOURCE_KINDS } from "../../src/sources/kinds.js";
import { SENDERS } from "../support/senders.js";
import { createWorld, post } from "../support/world.js";

const ONLY_POLLS = ["watch"];
const HUGE = "x".repeat(25 * 1024 * 1024 + 1);

/** The HTTP server in this process, with one source and no rules. */
async function serving(settings) {
  const world = createWorld();
  world.write(join(world.home, "rules.json"), { sources: { it: settings } });
  const hub = await openHub("record", "cli", { home: world.home });
  await hub.engine.begin();
  const troubles = [];
  const server = await listen(hub, { host: "127.0.0.1", port: 0 }, (message) => troubles.push(message));
  onTestFinished(async () => {
    await server.close();
    await hub.close();
  });
  const { state } = hub.engine.store;
  return {
    world,
    troubles,
    count: () => state.nextNumber("events") - 1,
    event: (id) => state.get("events", id),
    send: (headers, body) =>
      post(`${server.url}/hooks/it`, { headers: { "content-type": "application/json", ...headers }, body }),
  };
}

function setClock(now) {
  vi.useFakeTimers({ toFake: ["Date"], now });
  onTestFinished(() => void vi.useRealTimers());
}

const stored = (id, duplicate = false) => ({ status: 202, body: { events: [{ id, duplicate }] } });

test("every kind of source that takes requests is in this suite", () => {
  const covered = new Set(Object.values(SENDERS).map(({ settings }) => settings.use));
  expect([...SOURCE_KINDS.keys()].filter((use) => !covered.has(use) && !ONLY_POLLS.includes(use))).toEqual([]);
});

describe.each(Object.entries(SENDERS))("%s", (_, sender) => {
  const { settings, proof, payload } = sender;
  const secret = settings.secret ?? settings.token;
  const body = JSON.stringify(payload("按钮 100% a+b"), undefined, 1);
  const signed = (text, key = secret) => [sender.headers(text, key), text] as const;

  test("the rules are refused without a secret or token", () => {
    const { problems } = compileValue({ sources: { it: { use: settings.use } } }, []);
    expect(JSON.stringify(problems)).toMatch(/secret|token/);
  });

  test("an event is stored once, however often it is sent; another is new, also of an unknown type", async () => {
    const { send, event } = await serving(settings);
    const first = signed(body);
    expect(await send(...first)).toEqual(stored("e1"));
    expect(await send(...first)).toEqual(stored("e1", true));
    expect(await send(...signed(body))).toEqual(stored("e1", true));
    expect(await send(...signed(JSON.stringify(payload("another"))))).toEqual(stored("e2"));
    expect(await send(...signed(JSON.stringify(sender.unknown)))).toEqual(stored("e3"));
    expect([event("e1").type, event("e3").type]).toEqual([sender.type, expect.stringContaining("pondered")]);
  });

  test("a missing, wrong, cut or non-ASCII proof gets 401 and stores nothing, and no secret is written down", async () => {
    const { send, count, troubles, world } = await serving(settings);
    const { [proof]: right, ...unproven } = sender.headers(body, secret);
    const wrong = sender.headers(body, `whsec_${btoa("another-key")}`)[proof];
    const cut = right.slice(0, -4);
    const attempts = [
      undefined,
      "",
      wrong,
      cut,
      `AAAA${right}AAAA`,
      `${cut}éééé`,
      `${cut}ÿ`,
      "\xe6\x8c\x89",
      "v1,",
      "v1=",
    ];
    const replies = [];
    for (const given of attempts)
      replies.push(await send(given === undefined ? unproven : { ...unproven, [proof]: given }, body));
    expect(replies.map(({ status }) => status)).toEqual(attempts.map(() => 401));
    expect(count()).toBe(0);

    expect(await send(...signed(JSON.stringify(payload(`it is ${secret}`))))).toEqual(stored("e1"));
    expect(world.logBytes()).toContain("it is [secret]");
    expect(world.logBytes() + JSON.stringify([replies, troubles])).not.toContain(secret);
  });

  test("an empty, misshapen, large or huge body gets its own answer, and never a 5xx", async () => {
    const { send } = await serving(settings);
    expect((await send(...signed(""))).status).toBe(sender.empty ?? 400);
    const odd = { action: {}, alerts: [null], event: [], data: 5, object_kind: "note", issue: [], review: null };
    for (const text of ["{", "null", "[]", "{}", "7", JSON.stringify(odd), "[".repeat(1000)]) {
      expect([202, 400]).toContain((await send(...signed(text))).status);
    }
    expect((await send(...signed(JSON.stringify(payload("x".repeat(1_000_000)))))).status).toBe(202);
    expect((await send(sender.headers(body, secret), HUGE)).status).toBe(413);
  });
});

const signing = Object.entries(SENDERS).filter(([, { proof }]) => proof.includes("signature"));

test.each(signing)("%s: a signature does not fit another body", async (_, { settings, headers, payload }) => {
  const { send } = await serving(settings);
  const body = JSON.stringify(payload("one"));
  expect((await send(headers(body, settings.secret), `${body} `)).status).toBe(401);
});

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
