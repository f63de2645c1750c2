import { expect, test } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { approverWarnings, accountWarnings } from "../../src/operations/people/warnings.js";
import { Home } from "../../src/system/home.js";
import { Roster } from "../../src/system/roster.js";
import { rule } from "../support/core.js";
import { createWorld } from "../support/world.js";

const TEAM = { use: "slack", token: "env:T", appToken: "env:T", chat: "C1", approvers: ["U09"] };

test("open names, lists and revokes people, and a restore gives nobody back what they have lost", async () => {
  const world = createWorld();
  const settings = { people: { Bob: ["team:U08"] }, channels: { team: TEAM } };
  world.rules({ use: "command", command: ["true"] }, { cards: { approvers: ["alice"] } }, settings);
  expect(await world.json("open", "--token", "--as", "Alice")).toMatchObject({ name: "alice", role: "member" });
  await world.ok("open", "--token", "--as", "cy", "--role", "owner");
  const { path } = await world.json("backup");

  const mistakes = {
    '"" is not a name': ["--token", "--as", ""],
    '"cli:ann" is not a name': ["--token", "--as", "cli:ann"],
    "is somebody's id in a chat": ["--token", "--as", "u09"],
    "The owner's role cannot change": ["--token", "--role", "viewer"],
    'nobody is named ""': ["--revoke", ""],
    "cannot be used with": ["--revoke", "--as", "alice"],
  };
  const results = await Promise.all(Object.values(mistakes).map((args) => world.cli(["open", ...args])));
  expect(results).toMatchObject(
    Object.keys(mistakes).map((text) => ({ failed: true, stdout: "", stderr: expect.stringContaining(text) })),
  );

  expect(await world.ok("open", "--as", "cy", "--role", "viewer")).toContain("cy is a viewer. No link was made.");
  expect(await world.json("open", "--revoke", "ALICE")).toEqual({ revoked: 1, name: "alice" });
  expect((await world.ok("open", "--list")).split("\n").map((line) => line.replaceAll(/ +/g, " "))).toEqual([
    "owner owner not signed in",
    "alice revoked not signed in",
    "bob member team:U08",
    "cy viewer 1 token",
    "Approvers with no name, who are members: team:U09",
  ]);

  await world.ok("restore", path);
  const [{ people }, check] = await Promise.all([world.json("open", "--list"), world.cli(["check"])]);
  expect(people.map(({ name, role, tokens }) => `${name} ${role} ${tokens}`)).toEqual([
    "owner owner 0",
    "alice none 0",
    "bob member 0",
    "cy viewer 0",
  ]);
  expect(check.stdout).toContain("are answered by alice or an owner");
  expect(check.stderr).toContain('"alice", whose access is revoked');
});

test.each([
  [{ "cli:ann": [] }, "is not a name"],
  [{ 42: [] }, "is not a name"],
  [{ ann: [], Ann: [] }, 'is the same name as "ann"'],
  [{ ann: ["team:U1"], bob: ["team:u1"] }, 'already belongs to "ann"'],
  [{ ann: ["U1"] }, "must be a channel or a source with an id"],
])("the people %j are refused", (people, message) => {
  expect(compileValue({ people, rules: [] }, []).problems).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});

test("check warns of exactly the approvers and ids that let nobody answer", () => {
  const roster = new Roster(new Home(createWorld().home));
  roster.grant("web", "member");
  roster.grant("vi", "viewer");
  const [good, bad] = [
    ["owner", "Web", "tied", "reader", "U07", "team:U07"],
    ["vi", "typo", "idless", "lost", "taem:U07", "topic:other"],
  ];
  const { ruleSet } = compileValue(
    {
      people: { tied: ["team:U01"], idless: [], lost: ["taem:U02"] },
      sources: { forge: { use: "github", secret: "env:S", token: "env:T" } },
      channels: {
        team: { ...TEAM, approvers: ["U09", "tied", "web"] },
        topic: { use: "ntfy", topic: "env:T", approvers: ["reader"] },
      },
      rules: [
        rule({ cards: { approvers: [...good, ...bad] } }),
        rule({ name: "quiet", cards: { channels: [], approvers: ["U07", "web"] } }),
        rule({
          name: "issues",
          when: { source: "forge" },
          thread: true,
          cards: { approvers: ["login", "forge:login", "idless"] },
        }),
      ],
    },
    ["fn"],
  );
  const warned = approverWarnings(ruleSet, roster).map((warning) =>
    [...warning.matchAll(/"(.+?)"/g)]
      .slice(0, 2)
      .map(([, word]) => word)
      .join(" "),
  );
  expect(warned).toEqual([
    "team web",
    ...bad.map((entry) => `work ${entry}`),
    "quiet U07",
    "issues login",
    "issues idless",
  ]);
  expect(approverWarnings(ruleSet, roster).at(-2)).toContain('If it is a login, write "forge:login"');
  expect(accountWarnings(ruleSet)).toEqual([expect.stringContaining('"taem:U02"')]);
});
