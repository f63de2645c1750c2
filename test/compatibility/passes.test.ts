// released-passes.json was made by the first release itself: by its `open`, and by a sign-in to its `serve`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cookiesOf } from "../../src/http/authentication.js";
import { createSite } from "../support/site.js";

const RELEASED = JSON.parse(readFileSync(new URL("released-passes.json", import.meta.url), "utf8"));

test("the first release's login, sign-in link and tokens still work, as the owner's", async () => {
  const site = await createSite({ cards: { approvers: ["alice"] } });
  site.clock.aheadMs = RELEASED.now - Date.now();
  for (const [name, text] of Object.entries(RELEASED.passes))
    site.world.write(join(site.world.home, "passes", name), text);

  // A cookie's name depends on the home's path, so the released name is checked against the released path.
  const [value] = cookiesOf({ headers: { cookie: RELEASED.cookie } }, { root: RELEASED.home });
  const redeemed = await site.redeem(RELEASED.ticket);
  const [cookie] = redeemed.headers["set-cookie"][0].split(";");
  const callers = [
    { cookie: `${cookie.split("=")[0]}=${value}`, "autoloop-key": RELEASED.key, origin: site.url },
    { cookie, "autoloop-key": JSON.parse(redeemed.text).key, origin: site.url },
    { authorization: `Bearer ${RELEASED.api}` },
  ];
  const answers = [];
  for (const headers of callers) {
    const card = await site.play((play) => play.propose());
    answers.push(
      JSON.parse((await site.call("POST", `/api/cards/${card}/answer`, headers, '{"edit":"true"}')).text).answer,
    );
  }
  expect(answers).toMatchObject(["web:owner", "web:owner", "api:owner"].map((by) => ({ by, edit: "true" })));

  const statusOf = async (path) =>
    (await site.call("GET", path, { authorization: `Bearer ${RELEASED.metrics}` })).status;
  expect([await statusOf("/metrics"), await statusOf("/api/rules")]).toEqual([200, 401]);
  site.tokens.revokeAll("owner");
  expect(await statusOf("/metrics")).toBe(401);
});
