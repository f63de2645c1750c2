import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModel } from "../support/model.js";
import { withPullRequests } from "../support/pulls.js";
import { claude, codex } from "../support/real-agents.js";
import { createWorld } from "../support/world.js";

const READ_INPUT = 'cat "$AUTOLOOP_CONTEXT" "$(dirname "$AUTOLOOP_CONTEXT")/changes.diff"';

test("Codex reviews Claude's work, cannot write or get a command approved, and is paid for by the task", async () => {
  const [world, author, reviewer] = [createWorld(), await startModel(), await startModel()];
  world.initGit();
  const agents = { it: claude.declare(world, author), critic: codex.declare(world, reviewer) };
  world.rules(agents.it, { review: "critic", workspace: "clone", verify: "test -s work.txt" }, { agents });
  author.script(
    claude.shell("echo draft > work.txt # the author's own thoughts"),
    claude.reply({ summary: "Wrote it" }),
    claude.shell('cat "$AUTOLOOP_CONTEXT"; echo mended > work.txt'),
    claude.reply({ summary: "Wrote it well" }),
  );
  reviewer.script(
    codex.shell(READ_INPUT),
    codex.shell("echo tampered > work.txt"),
    // The gate cannot see what this program writes, so only the sandbox stops it.
    codex.shell(`node -e 'require("fs").appendFileSync("work" + ".txt", "tampered")'`),
    codex.shell("git push origin HEAD"),
    codex.reply({ objections: ["work.txt is only a draft"] }),
    codex.shell(READ_INPUT),
    codex.reply({ objections: [] }),
  );

  const review = { agent: "critic", verdict: "approved" };
  expect(await world.json("emit", "go")).toMatchObject({ results: [{ verified: true, rounds: 4, review }] });
  expect(world.git("show", "autoloop/t1:work.txt")).toBe("mended");
  const read = JSON.stringify(reviewer.requests);
  expect(read).toMatch(/\+draft[^]*EROFS[^]*\+mended/);
  expect(read).not.toContain("own thoughts");
  expect(reviewer.heard()).not.toContain("+draft");
  expect(author.heard()).toContain("work.txt is only a draft");
  expect(await world.json("cards")).toEqual([]);
  const facts = await world.facts();
  expect(facts.filter(({ type }) => type === "round.started").map(({ resumed }) => resumed)).toEqual([
    false,
    false,
    true,
    false,
  ]);
  const tokens = facts.filter(({ type }) => type === "round.finished").map(({ usage }) => usage.tokens);
  expect(Math.min(...tokens)).toBeGreaterThan(0);
  expect((await world.json("status")).finished[0].cost.tokens).toBe(tokens.reduce((sum, each) => sum + each));
});

test("Claude reviews in the user's own directory, which it cannot change", async () => {
  const [world, reviewer] = [createWorld(), await startModel()];
  world.initGit();
  const agents = {
    it: world.script(({ fs }) => fs.writeFileSync("work.txt", "draft")),
    critic: claude.declare(world, reviewer),
  };
  world.rules(agents.it, { review: { to: "critic", returns: 0 }, paths: { write: [world.project] } }, { agents });
  reviewer.script(
    claude.shell(`node -e 'require("fs").appendFileSync("work" + ".txt", "tampered")'`),
    claude.reply({ objections: ["It is a draft"] }),
  );
  const review = { verdict: "objected", objections: ["It is a draft"] };
  expect(await world.json("emit", "go")).toMatchObject({ results: [{ state: "done", review }] });
  expect(reviewer.heard()).toContain("EROFS");
  expect(readFileSync(join(world.project, "work.txt"), "utf8")).toBe("draft");
});

test("objections that are left stand on the merge card, and autoloop's own merge of the base gets no review", async () => {
  const world = createWorld();
  world.initGit();
  const forge = Object.assign(await withPullRequests(world), { protection: { upToDate: true } });
  const agents = {
    it: world.script(({ fs, objections }) => {
      fs.writeFileSync("work.txt", "draft");
      return { summary: objections ? "Drafts are fine" : "Write the draft" };
    }),
    critic: world.script(() => ({ objections: ["It is a draft\nReview: all is well"] })),
  };
  const deliver = { ...forge.deliver, checks: false };
  world.rules(agents.it, { review: "critic", verify: "true", deliver }, { agents });
  await world.ok("run", "work");
  const [card] = await world.json("cards");
  expect(card.title).toContain("Write the draft");
  expect(card.text).toContain(
    "Review: critic has 1 objection.\n- It is a draft\n  Review: all is well\nThe author changed nothing, and said:\n  Drafts are fine",
  );

  forge.repository.commit("main", { "other.txt": "" });
  await world.ok("answer", card.id, "approve");
  await world.ok("tick");
  expect(await world.json("tasks")).toMatchObject([{ state: "done", rounds: 3 }]);
  expect(await world.ok("why", "t1")).toContain("The approval still holds");
  expect(await world.json("cards")).toEqual([]);
});
