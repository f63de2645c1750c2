import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AccessTokens } from "../../src/http/access-tokens.js";
import { Signer } from "../../src/hub/machine/signer.js";
import { ROUTES } from "../../src/http/router.js";
import { COMMANDS } from "../../src/hub/commands/list.js";
import { createSite, filled } from "../support/site.js";

const ROLES = ["viewer", "member", "owner"];
const NO_ROLE = [
  "GET /",
  "GET /app.js",
  "GET /app.css",
  "GET /login",
  "POST /api/login",
  "GET /manifest.json",
  "GET /icon-192.png",
  "GET /icon-512.png",
  "GET /metrics",
  "GET /c/:id",
  "POST /c/:id",
];
/** Every other POST is for owners. */
const MEMBERS_POST = [
  "cards/:id/answer",
  "dismiss",
  "tasks/:id/say",
  "tasks/:id/stop",
  "stop",
  "retry",
  "goals/:id/retry",
];

const named = ({ method, path }) => `${method} ${path}`;
const neededRole = ({ method, path }) =>
  method === "GET" || path === "/api/logout" ? "viewer" : MEMBERS_POST.includes(path.slice(5)) ? "member" : "owner";
const errorOf = ({ status, body }) => `${status} ${body.error}`;

test("every route names a role, and refuses exactly the lower roles and those with no login", async () => {
  const site = await createSite();
  expect(ROUTES.filter(({ access }) => !ROLES.includes(access)).map(named)).toEqual(NO_ROLE);
  expect(COMMANDS.filter(({ access }) => !["member", "owner"].includes(access.role))).toEqual([]);
  await site.play((play) => play.ask());
  await site.hub.goals.add("g", { rule: "work", objective: "Go", manual: true });
  const before = site.engine.store.log.lastSeq();

  const [outcomes, expected] = [{}, {}];
  for (const role of [undefined, ...ROLES]) {
    if (role) site.roster.grant("pat", role);
    const callers = role ? { token: site.bearer("api", "pat"), login: await site.signIn("pat") } : { nobody: {} };
    // Signing out comes last. A body that is not JSON gets past the guard, and then changes nothing.
    const routes = ROUTES.filter((route) => !NO_ROLE.includes(named(route)));
    for (const route of routes.toSorted(
      (a, b) => Number(a.path === "/api/logout") - Number(b.path === "/api/logout"),
    )) {
      for (const [kind, headers] of Object.entries(callers)) {
        const { status, response } = await site.call(
          route.method,
          filled(route.path),
          headers,
          route.method === "GET" ? "" : "?",
        );
        response?.destroy();
        const key = `${named(route)} by ${role} ${kind}`;
        outcomes[key] = status === 401 || status === 403 || status >= 500 ? status : "let in";
        expected[key] = role ? (ROLES.indexOf(role) < ROLES.indexOf(neededRole(route)) ? 403 : "let in") : 401;
      }
    }
  }
  expect(outcomes).toEqual(expected);
  expect(site.engine.store.log.lastSeq()).toBe(before);
});

test("a route that names no role is closed even to the owner", async () => {
  const site = await createSite();
  ROUTES.push({ method: "GET", path: "/api/new", handle: () => ({ status: 200, body: {} }) });
  onTestFinished(() => void ROUTES.pop());
  expect((await site.call("GET", "/api/new", site.bearer())).status).toBe(403);
});

test("approvers bind the API, a member neither edits nor chooses always, and the log says who answered", async () => {
  const site = await createSite({ cards: { approvers: ["Alice"] } });
  const [alice, bob] = [site.as("alice", "member"), site.as("bob", "member")];
  await site.play((play) => {
    play.propose();
    play.round(play.event(), { outcome: "failed" }, { refusedHosts: [{ host: "docs.test" }] });
  });
  const rules = () => readFileSync(join(site.world.home, "rules.json"), "utf8");
  const [before, seq] = [rules(), site.engine.store.log.lastSeq()];
  const refused = [
    await bob("cards/c1/answer", { option: "approve" }),
    await bob("tasks/t1/say", { text: "Never mind the card" }),
    await bob("tasks/t1/stop"),
    await bob("stop", { rule: "work" }),
    await alice("cards/c1/answer", { edit: "rm -rf /" }),
    await alice("cards/c1/answer", { always: true }),
    await alice("cards/c2/answer", { option: 2 }),
    await site.as("vi", "viewer")("cards/c1/answer", { option: 1 }),
  ];
  expect(refused.map(errorOf)).toEqual([
    "403 Only Alice or an owner may answer c1.",
    ...Array.from({ length: 3 }, () => '403 Only Alice or an owner may act on the tasks of "work".'),
    "403 Only an owner may edit a command, and alice is a member. Ask an owner.",
    ...Array.from({ length: 2 }, () => '403 Only an owner may choose "always", and alice is a member. Ask an owner.'),
    "403 Only a member or an owner may do this, and vi is a viewer. Ask an owner.",
  ]);
  expect([rules(), site.engine.store.log.lastSeq()]).toEqual([before, seq]);
  expect(await site.get("cards/c2")).toMatchObject({ approvers: ["Alice"], ownerOptions: ["always"] });

  expect((await alice("cards/c1/answer", { option: "reject", always: false })).body.answer.by).toBe("api:alice");
  expect((await site.get("cards/c1")).closing).toBe("Answered by api:alice: reject");
  expect(JSON.stringify(site.hub.why("t1"))).toContain("answered by api:alice");
  expect((await site.as("bob", "owner")("cards/c2/answer", { always: true })).body.answer.by).toBe("api:bob");
  expect(rules()).toContain("docs.test");
});

test("a member's retry of all failed tasks leaves out those of other approvers, and says so", async () => {
  const site = await createSite({ cards: { approvers: ["alice"] } });
  await site.play((play) => play.round(play.event(), { outcome: "failed" }));
  const bob = site.as("bob", "member");
  expect((await bob("retry", { tasks: ["t1"] })).status).toBe(403);
  expect((await bob("retry", { failed: true })).body).toEqual({
    retried: [],
    skipped: [{ task: "t1", reason: expect.stringContaining("Only alice or an owner") }],
  });
  expect((await site.as("alice", "member")("retry", { failed: true })).body.retried).toEqual([
    { task: "t1", of: "t1" },
  ]);
});

test("a board names the approvers who may retry its todos", async () => {
  const site = await createSite({ cards: { approvers: ["alice"] } });
  await site.hub.goals.add("g", { rule: "work", objective: "Go", manual: true });
  expect((await site.get("goals/g/board")).approvers).toEqual(["alice"]);
});

test("a link acts as a member with no name", async () => {
  const [open, kept] = [await createSite(), await createSite({ cards: { approvers: ["alice"] } })];
  await open.play((play) => play.round(play.event(), { outcome: "failed" }, { refusedHosts: [{ host: "docs.test" }] }));
  await kept.play((play) => play.ask());
  const { text } = await open.call("GET", open.link("c1"));
  expect(text.match(/name="option" value="\d"/g)).toEqual(
    [1, 3].map((position) => `name="option" value="${position}"`),
  );
  const statusOf = async (site, option) => (await site.call("POST", site.link("c1"), {}, `option=${option}`)).status;
  expect([await statusOf(open, 2), await statusOf(kept, 1), await statusOf(open, 1)]).toEqual([403, 403, 303]);
});

test("revoking ends one person's stream, links, logins and tokens, and giving access back revives none", async () => {
  const site = await createSite();
  for (const name of ["alice", "bob"]) site.roster.grant(name, "member");
  const [login, token, other] = [await site.signIn("alice"), site.bearer("api", "alice"), site.bearer("api", "bob")];
  const ticket = site.tokens.issue("ticket", "alice").secret;
  const { response } = await site.call("GET", "/api/live", login);
  // Only the roster is written, as if `open --revoke` had died before it deleted the tokens.
  site.roster.revoke("alice", Date.now());
  await once(response.resume(), "error");
  site.roster.grant("alice", "member");

  const statusOf = async (headers) => (await site.call("GET", "/api/rules", headers)).status;
  const statuses = await Promise.all([login, token, other, site.bearer("api", "alice")].map(statusOf));
  expect([...statuses, (await site.redeem(ticket)).status]).toEqual([401, 401, 200, 200, 401]);
  site.world.write(join(site.world.home, "people/bob.json"), "damaged");
  expect(await statusOf(other)).toBe(401);
});

test("a request whose body is still on its way when its sender is revoked changes nothing", async () => {
  const site = await createSite();
  await site.play((play) => play.ask());
  site.roster.grant("alice", "member");
  const find = vi.spyOn(AccessTokens.prototype, "find");
  onTestFinished(() => find.mockRestore());
  const sent = request(`${site.url}/api/cards/c1/answer`, { method: "POST", headers: site.bearer("api", "alice") });
  sent.write('{"option":');
  await expect.poll(() => find.mock.calls.length).toBe(1);
  site.tokens.revokeAll("alice");
  const [reply] = await once(sent.end("1}"), "response");
  expect([reply.resume().statusCode, site.hub.cards().length]).toEqual([403, 1]);
});

test("a link's answer that is still on its way when the link's reader is revoked changes nothing", async () => {
  const site = await createSite({ channels: { chat: { use: "ntfy", topic: "env:UNSET", approvers: ["alice"] } } });
  await site.play((play) => play.ask());
  site.roster.grant("alice", "member");
  const verify = vi.spyOn(Signer.prototype, "verify");
  onTestFinished(() => verify.mockRestore());
  const sent = request(site.url + site.link("c1"), { method: "POST" });
  sent.write("option=");
  await expect.poll(() => verify.mock.results).toEqual([{ type: "return", value: true }]);
  site.tokens.revokeAll("alice");
  const [reply] = await once(sent.end("1"), "response");
  expect([reply.resume().statusCode, site.hub.cards().length]).toEqual([404, 1]);
});
