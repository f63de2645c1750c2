import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compileValue } from "../../../src/config/compile.js";
import { receiveHook } from "../../../src/hub/intake/hooks.js";
import { ForgeClient } from "../../../src/sources/forges/client.js";
import { eventFromPayload } from "../../../src/sources/github/payload.js";
import { gitHubMemberLookup } from "../../../src/sources/github/members.js";
import { fakeGitHub, TOKEN } from "../../support/github.js";
import { polledHome } from "../../support/polling.js";
import { fakeServer } from "../../support/servers.js";
import { githubRequest, issue, SECRET } from "../../support/world.js";

const APP = "/repos/acme/app";

async function connect(token = TOKEN) {
  const github = await fakeGitHub();
  return { github, client: new ForgeClient(token, github.url) };
}

test.each([
  [{}, /"secret" is missing/],
  [{ poll: "1m", token: "t" }, /"repos" is missing/],
  [{ poll: "1m", repos: ["a/b"] }, /"token" is missing/],
  [{ repos: ["a/b"], token: "t" }, /"poll" is missing/],
  [{ secret: "s", repos: ["a/b"] }, /"repos" goes only with "poll"/],
  [{ poll: "1m", repos: ["a/.."], token: "t" }, /must be a name such as "acme\/app"/],
])("the settings %j are refused", (fields, message) => {
  const { problems } = compileValue({ sources: { it: { use: "github", ...fields } } }, []);
  expect(problems).toMatchObject([{ message: expect.stringMatching(message) }]);
});

describe("the client", () => {
  test.each([
    ["primary", 90_000],
    ["secondary", 90_000],
    ["unspoken", 60_000],
  ])("obeys the %s rate limit, and does not ask again meanwhile", async (way, retryAfterMs) => {
    const { github, client } = await connect();
    github.limit(way, { seconds: 90 });
    await expect(client.call(APP)).rejects.toMatchObject({ details: { retryAfterMs } });
    await expect(client.call(APP)).rejects.toThrow(/rate limit/);
    expect(github.requests).toHaveLength(1);
  });

  test("tells trouble that lasts from trouble that passes", async () => {
    const { github, client } = await connect("wrong");
    const failure = () => client.call(APP).catch(({ message, details }) => [message, details.isLasting ?? false]);
    expect(await failure()).toEqual([expect.stringMatching(/401.*"token" is wrong/), true]);
    github.intercept = () => [503, {}];
    expect(await failure()).toEqual(["GitHub answered 503", false]);
    github.server.stop();
    expect(await failure()).toEqual([expect.stringMatching(/cannot be reached \([A-Z_]+\)/), false]);
  });

  test("follows a redirect and a next page only on its own host", async () => {
    const { github, client } = await connect();
    const other = await fakeGitHub();
    const answers = {
      "/old": [301, {}, { location: APP }],
      "/away": [302, {}, { location: other.url + APP }],
      "/list": [200, [], { link: `<${other.url}${APP}>; rel="next"` }],
      "/loop": [307, {}, { location: "/loop" }],
    };
    github.intercept = ({ path }) => answers[path];
    expect((await client.call("/old")).data.full_name).toBe("acme/app");
    await expect(client.call("/away")).rejects.toThrow(/does not get the token/);
    await expect(client.call((await client.call("/list")).next)).rejects.toThrow(/does not get the token/);
    await expect(client.call("/loop")).rejects.toThrow(/without end/);
    expect(other.requests).toEqual([]);
  });

  test("sends JSON, keeps long ids whole, and takes no broken reply for an answer", async () => {
    const { url } = await fakeServer(({ path, text, response }) => {
      if (path === "/echo") response.end(`{"id": 12345678901234567890, "sent": ${text}}`);
      if (path === "/portal") response.end("<html>Sign in");
      if (path === "/cut") response.write("[", () => response.destroy());
    });
    const client = new ForgeClient(TOKEN, url);
    const { data } = await client.call("/echo", { method: "POST", body: { url: "按钮" } });
    expect(data).toEqual({ id: "12345678901234567890", sent: { url: "按钮" } });
    await expect(client.call("/portal")).rejects.toThrow(/not JSON/);
    await expect(client.call("/cut")).rejects.toThrow(/cannot be reached/);
    await expect(client.call("/silent", { signal: AbortSignal.timeout(20) })).rejects.toThrow(/no reply in time/);
  });
});

describe("with a token", () => {
  const from = (sender, fields = {}, name = "issues") => eventFromPayload(name, "d1", issue({ sender, ...fields }));

  test("write access makes a member, and the answer is kept for five minutes", async () => {
    const { github, client } = await connect();
    const ask = gitHubMemberLookup(client);
    const standings = await Promise.all(["ann", "ann", "root", "tess", "eve"].map((login) => ask(from(login))));
    expect(standings).toEqual(["member", "member", "member", "stranger", "stranger"]);
    github.permissions.ann = "read";
    expect([await ask(from("ann")), github.requests.length]).toEqual(["member", 4]);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 301_000);
    onTestFinished(() => clock.mockRestore());
    expect(await ask(from("ann"))).toBe("stranger");
  });

  test("bots and the repository's own events keep the payload's word, at no cost", async () => {
    const { github, client } = await connect();
    const fork = { action: "completed", workflow_run: { head_repository: { full_name: "eve/app", fork: true } } };
    const events = [from("ci[bot]"), from("eve", { action: "x" }, "push"), from("ann", fork, "workflow_run")];
    expect(await Promise.all(events.map(gitHubMemberLookup(client)))).toEqual([undefined, undefined, undefined]);
    expect([events.map(({ standing }) => standing), github.requests]).toEqual([["bot", "member", "stranger"], []]);
  });

  test("a repository that it cannot see is an error, which is not kept", async () => {
    const { github, client } = await connect();
    const ask = gitHubMemberLookup(client);
    delete github.repos["acme/app"];
    await expect(ask(from("ann"))).rejects.toThrow(/404/);
    github.addRepo("acme/app");
    expect(await ask(from("ann"))).toBe("member");
  });

  test("a webhook's sender is looked up, and its event is kept when GitHub does not answer", async () => {
    const github = await fakeGitHub();
    const hub = await polledHome({ use: "github", secret: SECRET, token: TOKEN, apiUrl: github.url }).open("record");
    const send = async (author, association) => {
      const { headers, body } = githubRequest("issues", issue({ author, association }));
      const { receipts } = await receiveHook(hub.engine, "it", headers, async () => ({ body: Buffer.from(body) }));
      return hub.engine.store.state.get("events", receipts[0].id).standing;
    };
    expect([await send("ann", "CONTRIBUTOR"), await send("tess", "MEMBER")]).toEqual(["member", "stranger"]);
    github.intercept = () => [500, {}];
    expect([await send("root", "OWNER"), await send("eve", "NONE")]).toEqual(["member", "stranger"]);
  });
});
