import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { compileFiles } from "../../../src/config/compile.js";
import { RulesFileCache } from "../../../src/config/files.js";
import { Secrets } from "../../../src/config/secrets.js";
import { firstSlot } from "../../../src/sources/cron/slots.js";
import { Home } from "../../../src/system/home.js";
import { listTemplates } from "../../../src/operations/templates/catalogue.js";
import { planJob } from "../../../src/operations/templates/job.js";
import { watched } from "../../support/watchdog.js";
import { createWorld, ROOT } from "../../support/world.js";
import { check, createTally, damaged, INTERNAL_ERROR, mutated, pick, pumped, unroll } from "./tools.js";

/** The example files, each template as `add` writes it, and every JSON block in the docs. */
function realRules(world) {
  const filesIn = (folder, name) =>
    readdirSync(join(ROOT, folder))
      .filter((each) => name.test(each))
      .map((each) => readFileSync(join(ROOT, folder, each), "utf8"));
  const typed = { text: "text", url: "https://example.com", repository: "acme/app", agent: "codex", mention: "@bot" };
  const added = listTemplates().map((template) => {
    const given = template.fields.map(({ key, kind, ...field }) => [
      key,
      key === "cwd" ? world.project : (typed[kind] ?? field.default),
    ]);
    const job = planJob(new Home(world.home), { template, name: "job", values: new Map(given), typed: new Map() });
    world.write(join(world.root, "job.md"), job.prompt);
    return job.rules;
  });
  const blocks = filesIn("docs", /\.md$/).flatMap((page) => [...page.matchAll(/^```jsonc?\n(.*?)^```/gms)]);
  return [...filesIn("rules", /(?<!schema)\.json$/), ...added, ...blocks.map(([, block]) => block)];
}

/** Gives rules or problems, and fails on anything else. */
function createCompiler(world) {
  const file = join(world.root, "rules.json");
  return (content) => {
    world.write(file, content);
    const { ruleSet, problems } = watched(() => compileFiles([file], new RulesFileCache()));
    expect(ruleSet ? JSON.stringify(ruleSet) : problems).not.toHaveLength(0);
    for (const problem of problems ?? []) {
      expect(problem).toMatchObject({ file, message: expect.stringMatching(/\w/) });
      expect(problem.message).not.toMatch(INTERNAL_ERROR);
    }
    return { ruleSet, problems };
  };
}

test("changed and damaged rules give rules or clear problems", async () => {
  const world = createWorld();
  const [texts, compile, tally] = [realRules(world), createCompiler(world), createTally("rules")];
  const values = texts.map((text) => parse(text)).filter((value) => typeof value === "object");
  await check(300, mutated(values), (value) => {
    tally.add(compile(JSON.stringify(value)).ruleSet ? "changed and valid" : "changed and refused");
  });
  const inUtf16 = pick(...texts).map((text) => Buffer.from(`\ufeff${text}`, "utf16le"));
  await check(150, damaged(fc.oneof({ weight: 5, arbitrary: pick(...texts) }, inUtf16)), (bytes) => {
    const { problems } = compile(bytes);
    tally.add(!problems ? "damaged and valid" : problems[0].line ? "damaged and located" : "damaged and unreadable");
  });
  expect(
    tally.missing("changed and valid", "changed and refused", "damaged and located", "damaged and unreadable"),
  ).toEqual([]);
});

const rule = (fields) =>
  JSON.stringify({ name: "a", when: { source: "cli" }, to: "claude", cwd: "/", prompt: "p", ...fields });

test("a schedule or a duration is refused, or means a time to come", async () => {
  const [compile, tally] = [createCompiler(createWorld()), createTally("schedules and durations")];
  const joined = (pieces, maxLength) => fc.array(pieces, { minLength: 1, maxLength }).map((some) => some.join(""));
  const number = pick(..."0 1 2 5 7 12 29 31 59 60 99 007 4294967296 99999999999999999999".split(" "));
  const field = fc.oneof(
    { weight: 6, arbitrary: pick("*", "*", "1", "*/2") },
    fc.tuple(number, pick("-", "/", ",", "#"), number).map((parts) => parts.join("")),
    joined(fc.oneof(number, pick(..."* ? - / , L W # mon SUN feb . ０ -1 1e3".split(" "))), 4),
  );
  const zone = pick("UTC", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia");
  const now = fc.integer({ min: Date.UTC(2010, 0), max: Date.UTC(2060, 0) });
  await check(120, fc.tuple(fc.array(field, { minLength: 5, maxLength: 6 }), zone, now), ([fields, timezone, at]) => {
    const { ruleSet } = compile(rule({ when: { cron: fields.join(" "), timezone } }));
    for (const { when } of ruleSet?.rules ?? []) expect(watched(() => firstSlot(when, at))).toBeGreaterThan(at);
    tally.add(ruleSet ? "schedules" : "refused schedules");
  });
  const part = fc.tuple(fc.oneof(number, pick("0.5", ".", "-1", "1e3", " ")), pick("ms", "s", "m", "h", "d", "", "w"));
  await check(
    80,
    joined(
      part.map((each) => each.join("")),
      3,
    ),
    (roundTime) => {
      const { ruleSet } = compile(rule({ limits: { roundTime } }));
      for (const { limits } of ruleSet?.rules ?? [])
        expect(limits.roundTimeMs).toSatisfy((ms) => Number.isSafeInteger(ms) && ms > 0);
      tally.add(ruleSet ? "durations" : "refused durations");
    },
  );
  expect(tally.missing("schedules", "refused schedules", "durations", "refused durations")).toEqual([]);
});

test("long repeats and deep nesting in rules give rules or clear problems", async () => {
  const [compile, tally] = [createCompiler(createWorld()), createTally("long rules")];
  const structures = pumped(
    ["@", "[@]", "{@}", '{"rules":[@]}', '{"sources":{@}}', rule({ emits: ["@"] }).replace('"@"', "@")],
    [...'[ { ] , 0, {}, [], /* \\ "a":0, {"a": "" \n'.split(" "), `${rule({})},`, `${rule({ to: "b" })},`],
  );
  const texts = pumped(
    [
      ...["name", "to", "cwd", "promptFile", "skill", "host", "debounce", "verify"].map((key) => rule({ [key]: "@" })),
      ...[{ "@": 1 }, { env: { "@": "@" } }, { paths: { read: ["~/@x"] } }, { gate: { deny: ["@"] } }].map(rule),
      ...[{ cron: "@ @ @ * * *" }, { cron: "* * * * *", timezone: "@" }, { source: "@" }].map((when) => rule({ when })),
      ...[{ publicUrl: "http://a@x" }, { listen: "@" }, { retention: "@" }].map((each) => JSON.stringify(each)),
    ],
    [..."a 1 1s 0-9, / ../ . * ~ : \\n \\ud800".split(" "), " "],
  );
  await check(
    8,
    fc.tuple(fc.oneof(structures, texts), fc.noShrink(pick(5000, 500_000, 4_900_000))),
    ([recipe, length]) => {
      const { problems = [] } = compile(unroll(recipe, length));
      expect(problems.length).toBeLessThanOrEqual(101);
      tally.add(
        problems.some(({ message }) => /more than|at most/.test(message)) ? "past a limit" : "within the limits",
      );
    },
    [{ frame: "[@]", piece: "0," }, 500_000],
    [{ frame: rule({ cwd: "@" }), piece: "/" }, 500_000],
  );
  expect(tally.missing("past a limit", "within the limits")).toEqual([]);
});

test("secrets.env gives values or problems, and no problem repeats a secret", async () => {
  const world = createWorld();
  const tally = createTally("secrets.env");
  const read = (content) => {
    world.write(join(world.home, "secrets.env"), content);
    const secrets = new Secrets(new Home(world.home));
    const problems = watched(() => secrets.problems());
    for (const { message } of problems) expect(message).not.toMatch(new RegExp(`hunter|${INTERNAL_ERROR.source}`));
    tally.add(problems.length > 0 ? "with problems" : "without");
    return secrets;
  };
  const original = `# keys\nA=hunter2\nexport B="hunter \\"3\\"" # note\r\nC='hunter4'\n`;
  await check(100, damaged(pick(original)), (bytes) => read(bytes));
  await check(50, fc.string({ unit: "grapheme", minLength: 1 }), (value) => {
    const written = value.replaceAll(/["\\$]/g, "\\$&");
    expect(read(`FUZZED="${written}"`).resolve("env:FUZZED")).toBe(value);
  });
  const long = pumped(
    ["@", "A=@", 'A="@', 'A="@"x', "A='@", "@=hunter", "export@A"],
    [..."a \\ \" ' # = \n".split(" "), " "],
  );
  await check(5, fc.tuple(long, pick(990_000, 20_000_000)), ([recipe, length]) => read(unroll(recipe, length)));
  expect(tally.missing("with problems", "without")).toEqual([]);
});
