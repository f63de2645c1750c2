import { existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { Secrets } from "../../../src/config/secrets.js";
import { Home } from "../../../src/system/home.js";
import { findTemplate, listTemplates } from "../../../src/operations/templates/catalogue.js";
import { fill } from "../../../src/operations/templates/fill.js";
import { Form } from "../../../src/operations/templates/form.js";
import { GUESSES } from "../../../src/operations/templates/guesses.js";
import { planJob, checkJobName } from "../../../src/operations/templates/job.js";
import { repositoryAt } from "../../../src/operations/templates/kinds.js";
import { freeVariable, prepareSecrets } from "../../../src/operations/templates/secrets.js";
import { createWorld } from "../../support/world.js";

const ODD = `a "b", 'c' $& $1 \\ {{name}} */ // 早报\n$(touch x)`;
const comments = (text) => text.match(/^ *\/\/.*/gm);

function formFor(world, name) {
  return new Form(findTemplate(name), checkJobName(new Home(world.home), name));
}

test("a value becomes one JSON string, and an absent one takes only its key with it", () => {
  const template = '{\n  // a\n  "{{k}}": ["{{v}}", "x{{v}}"],\n  // b\n  "gone": "{{no}}",\n  // "{{v}}"\n}';
  const filled = fill(template, new Map(Object.entries({ k: ODD, v: ODD, no: undefined })));
  expect(parse(filled)).toEqual({ [ODD]: [ODD, "x{{v}}"] });
  expect(comments(filled)).toEqual(comments(template));
});

test("every template is valid with odd values, keeps its comments, and says what is green, yellow and red", () => {
  const world = createWorld();
  const typed = {
    text: ODD,
    url: "https://example.com/?a=$&b",
    repository: "acme/app",
    agent: "codex",
    mention: "@helper",
  };
  for (const template of listTemplates()) {
    const given = template.fields.map(({ key, kind, ...field }) => [
      key,
      key === "cwd" ? join(world.project, ODD) : (typed[kind] ?? field.default),
    ]);
    const job = planJob(new Home(world.home), { template, name: "早报 2", values: new Map(given), typed: new Map() });
    expect(parse(job.rules).rules).toMatchObject([{ name: "早报 2", cwd: join(world.project, ODD) }]);
    expect(comments(job.rules)).toEqual(comments(template.rules));
    expect(template.fields.filter(({ key }) => !template.rules.includes(`"{{${key}}}"`))).toEqual([]);
    expect(job.prompt).toMatch(/"outcome": "nothing"/);
    expect(readFileSync(template.readme, "utf8")).toMatch(/\| Green .*\n\| Yellow .*\n\| Red /);
  }
  expect(existsSync(world.home)).toBe(false);
});

test.each([
  ["morning-brief", "shedule=1", /no value "shedule"\. Did you mean "schedule"\?/],
  ["morning-brief", "schedule=9am", /"schedule" is not a valid schedule/],
  ["morning-brief", "agent=claud", /Did you mean "claude"\?$/],
  ["morning-brief", "cwd=/no/such", /\/no\/such, which is not a directory/],
  ["morning-brief", "cwd= ", /must not be empty/],
  ["morning-brief", "hunter2", /--set takes key=value/],
  ["website-watch", "url=-K/etc/passwd", /must be an address/],
  ["website-watch", "url=file:///etc/passwd", /must be an address/],
  ["website-watch", "url=https://ann:hunter2@example.com", /no password/],
  ["website-watch", "every=5", /a duration such as/],
  ["mention", "mention=two words", /such as "@helper"/],
  ["flaky-tests", "runs=0", /a whole number/],
  ["issue-to-pr", "forge=bitbucket", /"github", "gitea" or "gitlab"/],
  ["issue-to-pr", "repo=acme/../app", /such as "acme\/app"/],
  ["issue-to-pr", "repo=app", /such as "acme\/app"/],
  ["issue-to-pr", "token=hunter2", /goes into secrets\.env/],
])("%s refuses --set %s, and repeats no secret", async (name, assignment, message) => {
  const faults = await formFor(createWorld(), name).takeAssignments([assignment]);
  expect(faults).toEqual([expect.stringMatching(message)]);
  expect(faults[0]).not.toContain("hunter2");
});

test("defaults are read off the directory that was given, which must suit the job", async () => {
  const world = createWorld();
  const faultsOf = async (form) => [
    ...(await form.takeAssignments([`cwd=${world.project}`])),
    ...(await form.takeDefaults()),
  ];
  expect((await faultsOf(formFor(world, "weekly-cleanup")))[0]).toMatch(/not in a git repository/);
  world.initGit({ "package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}" });
  expect((await faultsOf(formFor(world, "issue-to-pr")))[0]).toMatch(/no remote "origin"/);

  world.git("remote", "add", "origin", "git@github.com:acme/app.js.git");
  const form = formFor(world, "issue-to-pr");
  expect(await faultsOf(form)).toEqual([]);
  expect(Object.fromEntries(form.values)).toMatchObject({ repo: "acme/app.js", test: "npm test", setup: "npm ci" });

  world.write(join(world.project, "package.json"), { scripts: { test: 'echo "Error: no test specified" && exit 1' } });
  expect(GUESSES.tests(world.project)).toBeUndefined();
});

test.each([
  ["git@gitlab.com:acme/web/app.git", [], "gitlab", "acme/web/app", "https://gitlab.com/api/v4"],
  ["ssh://git@code.example.com:2222/a/b/c", ["forge=gitlab"], "gitlab", "a/b/c", "https://code.example.com/api/v4"],
  ["https://codeberg.org/acme/app.git", [], "gitea", "acme/app", "https://codeberg.org/api/v1"],
  ["http://ann:pw@nas:3000/git/acme/app", ["forge=gitea"], "gitea", "acme/app", "http://nas:3000/git/api/v1"],
])("a job for %s %j has that forge's source, delivery and token", async (origin, set, forge, repo, apiUrl) => {
  const world = createWorld();
  world.initGit();
  world.git("remote", "add", "origin", origin);
  const server = { apiUrl, token: `env:${forge.toUpperCase()}_TOKEN` };
  const rulesOf = async (name) => {
    const form = formFor(world, name);
    await form.takeAssignments([`cwd=${world.project}`, "test=true", ...set]);
    expect(await form.takeDefaults()).toEqual([]);
    const request = { template: findTemplate(name), name: "job", values: form.values, typed: new Map() };
    return parse(planJob(new Home(world.home), request).rules);
  };
  expect((await rulesOf("issue-to-pr")).sources.job).toMatchObject({ use: forge, repos: [repo], ...server });
  expect((await rulesOf("flaky-tests")).rules[0].deliver).toEqual({ forge, repo, ...server });
});

test("one forge's token is not aimed at another forge's host", async () => {
  const world = createWorld();
  world.initGit();
  world.git("remote", "add", "origin", "https://github.com/acme/app");
  const form = formFor(world, "issue-to-pr");
  await form.takeAssignments([`cwd=${world.project}`, "test=true", "forge=gitlab"]);
  expect((await form.takeDefaults()).join()).toMatch(/repo=… is missing.*apiUrl=… is missing/);
});

test("a repository that git cannot read is refused with git's reason", async () => {
  const world = createWorld();
  world.initGit();
  world.write(join(world.project, ".git/config"), "[broken");
  const faults = await formFor(world, "issue-to-pr").takeAssignments([`cwd=${world.project}`]);
  expect(faults).toEqual([expect.stringMatching(/git rev-parse failed: .*bad config line/)]);
  await expect(GUESSES.repository(world.project)).rejects.toThrow(/bad config line/);
});

test("a template either only reads, or works in a clone of a named branch", () => {
  for (const { name, rules } of listTemplates()) {
    const [{ access, workspace }] = parse(rules).rules;
    expect(["read", "origin/HEAD", "{{base}}"], name).toContain(workspace?.base ?? access);
  }
});

test.each([
  ["https://github.com/acme/app", "acme/app"],
  ["https://ann:token@github.com/acme/app.git/", "acme/app"],
  ["ssh://git@ssh.github.com:443/acme/app.git", "acme/app"],
  ["git@gitlab.com:acme/app.git", undefined],
  ["https://example.com/github.com/acme/app", undefined],
])("the repository at %s is %s", (address, name) => expect(repositoryAt(address)).toBe(name));

test.each([
  ["no last line break", Buffer.from("OLD=早")],
  ["a BOM and CRLF", Buffer.from("\ufeffOLD=早\r\n# note")],
  ["an empty entry", Buffer.from("NEW=\nOLD=早\n")],
  ["UTF-16LE", Buffer.from("\ufeffOLD=早\r\n", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffOLD=早", "utf16le").swap16()],
])("a secret is added to a linked secrets.env with %s", (_, before) => {
  const world = createWorld();
  const home = new Home(world.home);
  home.create();
  const file = world.write(join(world.userHome, "kept.env"), before, 0o644);
  symlinkSync(file, home.path("secrets.env"));
  prepareSecrets(home, new Map([["NEW", "a+b/c="]]))();

  const secrets = new Secrets(home);
  expect([secrets.resolve("env:OLD"), secrets.resolve("env:NEW"), secrets.problems()]).toEqual(["早", "a+b/c=", []]);
  expect(readFileSync(file).subarray(0, before.length)).toEqual(before);
  expect([statSync(file).mode & 0o777, lstatSync(home.path("secrets.env")).isSymbolicLink()]).toEqual([0o600, true]);
});

test("jobs with like names get variables of their own", () => {
  expect(freeVariable("a b", "t", ["env:A_B_HOOK_TOKEN"])).toBe("env:A_B_2_HOOK_TOKEN");
  expect(freeVariable("告警", "alert-triage", [])).toBe("env:ALERT_TRIAGE_HOOK_TOKEN");
});

test.each([
  ["../up", /--name must be/],
  ["a.schema", /--name must be/],
  ["cron", /reserved/],
  ["work", /There is a rule "work"/],
  ["app", /There is a source "app"/],
  ["notes", /notes\.md exists, and was left as it is/],
])("a job cannot be named %s", (name, message) => {
  const world = createWorld();
  world.rules({ use: "claude" }, {}, { sources: { app: { use: "webhook", token: "env:T" } } });
  world.write(join(world.home, "rules/notes.md"), "mine");
  expect(() => checkJobName(new Home(world.home), name)).toThrow(message);
});
