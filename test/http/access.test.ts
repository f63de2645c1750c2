import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/router.js";
import { LIFETIME_MS } from "../../src/http/access-tokens.js";
import { createSite, filled } from "../support/site.js";
import { createWorld } from "../support/world.js";

const BODIES = {
  answer: '{"option":1}',
  do: '{"text":"Tidy","rule":"PRIVATE"}',
  run: '{"rule":"PRIVATE"}',
  todos: '{"text":"More","mine":true}',
  retry: '{"todo":"d1"}',
  drop: '{"todo":"d1"}',
  say: '{"text":"Darker"}',
  dismiss: '{"notices":[{"card":"c1","version":"1"}]}',
  notify: '{"text":"Done"}',
  ask: '{"text":"Go on?"}',
  "/api/retry": '{"failed":true}',
  "/api/stop": '{"rule":"PRIVATE"}',
};

/** Calls every route of the real table with a request that would succeed for the owner. */
async function walk(site, headers, link = "/c/1.zzzzzzzzz.Y2hhdA.AAAAAAAAAAAAAAAAAAAAAA") {
  const replies = [];
  // Signing out comes last, or it would be why the others are refused.
  const signsOut = ({ path }) => Number(path === "/api/logout");
  for (const { method, path, access } of ROUTES.toSorted((a, b) => signsOut(a) - signsOut(b))) {
    const target = access === "link" ? link : filled(path);
    const body =
      method === "GET" ? "" : access === "link" ? "option=1" : (BODIES[path] ?? BODIES[path.split("/").at(-1)]);
    const reply = await site.call(method, target, headers, body);
    reply.response?.destroy();
    replies.push({ route: `${method} ${path}`, method, access, ...reply });
  }
  return replies;
}

const routesWhere = (replies, holds) => replies.filter(holds).map(({ route }) => route);

test("no route gives or changes anything without full credentials, under another host name or from another site", async () => {
  const site = await createSite({ names: ["PRIVATE"] });
  await site.play((play) => play.ask({ title: "PRIVATE" }, { subject: "PRIVATE" }));
  await site.hub.goals.add("g", { rule: "PRIVATE", objective: "PRIVATE", manual: true });
  await site.hub.goals.todo("g", "PRIVATE", { verify: "true" });
  const [owner, other] = [await site.signIn(), await site.signIn()];
  const { cookie, origin } = owner;
  const ticket = site.tokens.issue("ticket").secret;
  const facts = () => [...site.engine.store.log.after(0)];
  const before = facts();

  const files = ["GET /", "GET /app.js", "GET /app.css"];
  const forAnyone = ["GET /manifest.json", "GET /icon-192.png", "GET /icon-512.png"];
  const callers = [
    ["nothing", {}, []],
    ["only an origin", { origin }, []],
    ["only the key", { ...owner, cookie: "" }, []],
    ["only the cookie", { cookie, origin }, files],
    ["another login's key", { ...other, cookie }, files],
    ["the cookie as a token", { authorization: `Bearer ${cookie.split("=")[1]}` }, []],
    ["a ticket as a token", { authorization: `Bearer ${ticket}` }, []],
    ["a metrics token", site.bearer("metrics"), ["GET /metrics"]],
  ];
  for (const [name, headers, allowed] of callers) {
    const replies = await walk(site, headers);
    expect(
      routesWhere(replies, ({ status }) => status !== 401 && status !== 404),
      name,
    ).toEqual(allowed === files ? [...files, ...forAnyone] : forAnyone.concat(allowed));
    expect(
      routesWhere(replies, ({ text, status }) => text.includes("PRIVATE") && status !== 200),
      name,
    ).toEqual([]);
    expect(
      routesWhere(replies, ({ text, access }) => text.includes("PRIVATE") && access === "page"),
      name,
    ).toEqual([]);
  }

  const everything = { ...owner, "autoloop-ticket": ticket };
  for (const host of ["rebound.example", "127.0.0.1.rebound.example", "localhost@rebound.example"]) {
    const replies = await walk(site, { ...everything, host, origin: `http://${host}` }, site.link("c1"));
    expect(
      routesWhere(replies, ({ status }) => status !== 403),
      host,
    ).toEqual([]);
  }
  for (const foreign of ["http://127.0.0.1:1", "https://other.example", "null"]) {
    const replies = await walk(site, { ...everything, origin: foreign }, site.link("c1"));
    expect(
      routesWhere(replies, ({ method, status }) => method === "POST" && status !== 403),
      foreign,
    ).toEqual([]);
  }
  const { origin: _origin, ...withoutOrigin } = everything;
  expect(
    routesWhere(await walk(site, withoutOrigin), ({ method, status }) => method === "POST" && status < 400),
  ).toEqual([]);
  expect(facts()).toEqual(before);

  // The same requests do work for the owner, so it was the guard that stopped them.
  const replies = await walk(site, everything, site.link("c1"));
  expect(routesWhere(replies, ({ status }) => status !== 200)).toEqual([
    "GET /login",
    "POST /api/dismiss",
    "POST /api/tasks/:id/take",
    "POST /api/goals/:id/retry",
    "POST /c/:id",
  ]);
  expect(replies.find(({ route }) => route.endsWith(":id/retry")).text).toContain("d1 is open");
  expect(replies.find(({ route }) => route.endsWith("/take")).text).toContain("t1 has made no commits");
  expect(facts().map(({ type }) => type)).toEqual(
    expect.arrayContaining(["card.answered", "task.ended", "work.paused"]),
  );
  for (const { headers } of replies) {
    expect(headers).toMatchObject({ "cache-control": "no-store", "referrer-policy": "strict-origin" });
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none';(?!.*unsafe).*frame-ancestors 'none'/);
  }
  expect(site.errors).toEqual([]);
});

test("publicUrl's name is accepted behind a proxy, and /hooks and /healthz under any name", async () => {
  const sources = { app: { use: "webhook", token: "inline-token" } };
  const site = await createSite({ publicUrl: "https://loop.example", sources });
  for (const host of ["loop.example", "127.0.0.1:3350"]) {
    const { headers } = await site.redeem(site.tokens.issue("ticket").secret, { host, origin: "https://loop.example" });
    expect(headers["set-cookie"][0]).toMatch(/HttpOnly; SameSite=Lax; Secure$/);
  }
  for (const host of ["localhost:1", "[::1]:1", "192.0.2.7"]) {
    expect((await site.call("GET", "/api/rules", { ...site.bearer(), host })).status).toBe(200);
  }
  const elsewhere = { host: "tunnel.example", origin: "https://forge.example", authorization: "Bearer inline-token" };
  expect((await site.call("GET", "/healthz", elsewhere)).status).toBe(200);
  expect((await site.call("POST", "/hooks/app", elsewhere, "{}")).status).toBe(202);
});

test("a clock that is ahead for a moment ends no token, and gives no ticket or link a longer life", async () => {
  const site = await createSite();
  const [card] = await site.play((play) => [play.ask()]);
  const script = site.bearer();
  site.clock.aheadMs = 400 * 86_400_000;
  const [ticket, link] = [site.tokens.issue("ticket").secret, site.link(card)];
  site.clock.aheadMs = 0;
  const replies = [
    await site.call("GET", "/api/rules", script),
    await site.redeem(ticket),
    await site.call("GET", link),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 410]);
});

test("a ticket works once and not late; a login ends by time, by signing out and by revoking, with its stream", async () => {
  const site = await createSite();
  const [ticket, late] = [site.tokens.issue("ticket").secret, site.tokens.issue("ticket").secret];
  const both = await Promise.all([site.redeem(ticket), site.redeem(ticket)]);
  expect(both.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 401]);

  const statusFor = async (headers) => (await site.call("GET", "/api/rules", headers)).status;
  const [aging, leaving] = [await site.signIn(), await site.signIn()];
  await site.call("POST", "/api/logout", leaving);
  site.clock.aheadMs = LIFETIME_MS.ticket;
  expect([(await site.redeem(late)).status, await statusFor(leaving), await statusFor(aging)]).toEqual([401, 401, 200]);
  site.clock.aheadMs = LIFETIME_MS.login;
  expect(await statusFor(aging)).toBe(401);

  const [page, script] = [await site.signIn(), site.bearer()];
  const { response } = await site.call("GET", "/api/live", page);
  await once(response, "data");
  site.tokens.revokeAll();
  const cutOff = once(response.resume(), "error");
  await site.hub.pause();
  await cutOff;
  expect([await statusFor(page), await statusFor(script)]).toEqual([401, 401]);
});

test("open finds serve on any port, logins outlast a restart, and no secret is stored or printed by serve", async () => {
  const world = createWorld();
  world.rules({ use: "command", command: ["true"] }, {}, { publicUrl: "https://loop.example" });
  const first = await world.serve();
  const [{ url, publicUrl }, token] = await Promise.all([world.json("open"), world.ok("open", "--token")]);
  const [base, ticket] = url.split("/login#");
  expect([base, publicUrl]).toEqual([first.url, expect.stringMatching(/^https:\/\/loop\.example\/login#[\w-]{43}$/)]);
  const login = await fetch(`${base}/api/login`, {
    method: "POST",
    headers: { origin: base, "autoloop-ticket": ticket },
  });
  const headers = { cookie: login.headers.get("set-cookie").split(";")[0], "autoloop-key": (await login.json()).key };

  await first.kill();
  const inRound = { env: { ...world.env, AUTOLOOP_CONTEXT: join(world.home, "rounds/r1/io/context.json") } };
  expect(await Promise.all([world.cli(["open"]), world.cli(["open", "--token"], inRound)])).toMatchObject([
    { exitCode: 1, stdout: "", stderr: expect.stringContaining("Run `autoloop serve`") },
    { exitCode: 1, stdout: "", stderr: expect.stringContaining("inside its round") },
  ]);

  const second = await world.serve();
  const statuses = () =>
    Promise.all(
      [headers, { authorization: `Bearer ${token}` }].map(
        async (each) => (await fetch(`${second.url}/api/rules`, { headers: each })).status,
      ),
    );
  expect(await statuses()).toEqual([200, 200]);
  const files = readdirSync(world.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const kept = files.map((file) => file.name + readFileSync(join(file.parentPath, file.name), "latin1")).join();
  for (const secret of [ticket, token, headers.cookie.split("=")[1], headers["autoloop-key"]]) {
    expect((kept + first.output + second.output).includes(secret)).toBe(false);
  }
  expect(await world.json("open", "--revoke")).toEqual({ revoked: 3 });
  expect(await statuses()).toEqual([401, 401]);
});
