import { request } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../src/http/server.js";
import { cardToken } from "../../src/hub/outbox/links.js";
import { openHub } from "../../src/hub/open.js";
import { AccessTokens } from "../../src/http/access-tokens.js";
import { Roster } from "../../src/system/roster.js";
import { stage } from "./stage.js";
import { createWorld } from "./world.js";

const IDS = { goals: "g", cards: "c1", tasks: "t1", rounds: "r1", output: "r1", events: "e1", chains: "e1" };

/** A route's path for the first card, task, round or event of a home, or for its goal "g". */
export function filled(path) {
  return path === "/api/standings" ? `${path}?cards=c1` : path.replace(":id", IDS[path.split("/")[2]]);
}

/** The HTTP server in this process, on a hub that starts no round, with a clock that the test can move. */
export async function createSite({ names = ["work"], cards, ...settings } = {}) {
  const world = createWorld();
  const rules = names.map((name, index) => ({
    name,
    when: { source: index === 0 ? "cli" : "agent" },
    to: "it",
    cwd: world.project,
    access: "read",
    emits: ["*"],
    cards,
  }));
  const agents = { it: { use: "command", command: ["true"] } };
  world.write(join(world.home, "rules.json"), { sandbox: process.env.TEST_SANDBOX, agents, rules, ...settings });

  const clock = { aheadMs: 0 };
  const hub = await openHub("record", "cli", { home: world.home, clock: () => Date.now() + clock.aheadMs });
  const { engine } = hub;
  await engine.begin();
  const errors = [];
  const server = await listen(hub, { host: "127.0.0.1", port: 0 }, (message) => errors.push(message));
  onTestFinished(async () => {
    await server.close();
    await hub.close();
  });
  const tokens = new AccessTokens(engine.home, engine.now);
  const roster = new Roster(engine.home);
  const bearer = (kind = "api", name?) => ({ authorization: `Bearer ${tokens.issue(kind, name).secret}` });
  const owner = bearer();

  /** Not fetch, which would not send another Host. */
  const call = (method, path, headers = {}, body = "") =>
    new Promise((resolve, reject) => {
      const sent = request(server.url + path, { method, headers, agent: false }, (response) => {
        const { statusCode: status, headers: given } = response;
        if (given["content-type"].startsWith("text/event-stream")) resolve({ status, headers: given, response });
        else readText(response).then((text) => resolve({ status, headers: given, text }), reject);
      });
      sent.on("error", reject).end(body);
    });
  const postWith = (headers) => async (path, body?) => {
    const { status, text } = await call("POST", `/api/${path}`, headers, JSON.stringify(body));
    return { status, body: JSON.parse(text) };
  };
  const redeem = (ticket, headers) =>
    call("POST", "/api/login", { origin: server.url, "autoloop-ticket": ticket, ...headers });

  return {
    world,
    hub,
    engine,
    clock,
    tokens,
    roster,
    errors,
    url: server.url,
    bearer,
    call,
    redeem,
    play: (script) => engine.commit((execute) => script(stage(engine, execute))),
    link: (card) => `/c/${cardToken(engine, engine.store.state.get("cards", card), "chat")}`,
    get: async (path) => JSON.parse((await call("GET", `/api/${path}`, owner)).text),
    post: postWith(owner),

    /** Gives a person a role, and returns a `post` that acts as that person. */
    as(name, role) {
      roster.grant(name, role);
      return postWith(bearer("api", name));
    },

    /** The headers of a signed-in page. */
    async signIn(name?) {
      const { headers, text } = await redeem(tokens.issue("ticket", name).secret);
      return {
        cookie: headers["set-cookie"][0].split(";")[0],
        "autoloop-key": JSON.parse(text).key,
        origin: server.url,
      };
    },
  };
}
