import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { startModel } from "../support/model.js";
import { blocks, pages } from "../support/pages.js";
import { claude, codex } from "../support/real-agents.js";
import { CLI, createWorld, ROOT } from "../support/world.js";

const SKILL = ["skills/autoloop/SKILL.md"];

/** A world in which `autoloop` is on the PATH, and a way to type a line there. */
function createShell() {
  const world = createWorld();
  const bin = join(world.userHome, "bin");
  mkdirSync(bin);
  symlinkSync(CLI, join(bin, "autoloop"));
  world.env.PATH = `${bin}:${world.env.PATH}`;
  const sh = async (script, cwd = world.project) =>
    (await execa("sh", ["-ec", script], { cwd, env: world.env, extendEnv: false, input: "", timeout: 60_000 })).stdout;
  return { world, bin, sh };
}

test.each(blocks("json", [...pages, "skills/autoloop/references/example-rules.md"]))(
  "the rules in %s pass `check` (%#)",
  async (page, code) => {
    const world = createWorld();
    if (page === "docs/plugins.md") await world.ok("plugin", "add", join(ROOT, "examples/linear-plugin"));
    expect(await world.ok("check", world.write(join(world.project, "draft.json"), code))).toContain("all valid");
  },
);

test("the skill's steps, typed as they stand, give a rule that asks before it migrates", async () => {
  const [{ world, sh }, model] = [createShell(), await startModel()];
  world.initGit({ Makefile: "migrate:\n\ttouch migrated\n" });
  mkdirSync(join(world.userHome, "code"));
  symlinkSync(world.project, join(world.userHome, "code/app"));
  world.write(join(world.home, "rules.json"), { agents: { claude: claude.declare(world, model) } });
  world.write(join(world.project, "draft.json"), blocks("json", SKILL)[0][1]);

  const [[, checks], [, install]] = blocks("sh", SKILL);
  const verdicts = (text, pattern) => Array.from(text.matchAll(pattern), ([, verdict]) => verdict);
  expect(verdicts(await sh(checks), /^(red|green|denied) /gm)).toEqual(verdicts(checks, /# (red|green)$/gm));
  await sh(install);

  model.script(claude.shell("make migrate"));
  expect((await world.json("run", "morning update")).cards).toMatchObject([
    { kind: "approval", command: "make migrate" },
  ]);
});

/** Each pinned CLI as a person runs it, outside autoloop. */
const INTERACTIVE = [
  {
    agent: claude,
    setUp: (world, model) => {
      const { program, env } = claude.declare(world, model);
      Object.assign(world.env, env);
      return program;
    },
    awaitServers: () => {},
    listing: /- autoloop: .{0,200}every morning, do X and ask me before Y/,
    ask: "claude -p --allowedTools mcp__autoloop -- Hello",
  },
  {
    agent: codex,
    setUp: (world, model) =>
      codex.declare(world, model, {
        modelName: 'model = "scripted"\ncheck_for_update_on_startup = false',
        extra: "[features]\nplugins = false\napps = false",
      }).program,
    // Otherwise its first request races with the server's start.
    awaitServers: ({ userHome }) => appendFileSync(join(userHome, ".codex/config.toml"), "required = true\n"),
    // It gives this model no skill's description, not even those of its own skills.
    listing: /- autoloop: .{0,1100}\/autoloop\/SKILL\.md/,
    ask: "codex exec --skip-git-repo-check Hello",
  },
].map((each) => ({ name: each.agent.name, ...each }));

describe.each(INTERACTIVE)("$name", ({ name, agent, setUp, awaitServers, listing, ask }) => {
  async function createUser() {
    const [shell, model] = [createShell(), await startModel()];
    symlinkSync(setUp(shell.world, model), join(shell.bin, name));
    const offered = async (cwd) => {
      model.script({ say: "Hello" });
      await shell.sh(ask, cwd);
      return listing.test(model.heard());
    };
    return { ...shell, model, offered };
  }

  test("lists the project's skill once it is installed, from anywhere in the repository", async () => {
    const { world, sh, offered } = await createUser();
    world.initGit({ "a/file": "", "b/file": "" });
    expect(await offered()).toBe(false);
    await sh("autoloop install-skills", join(world.project, "a"));
    expect([await offered(), await offered(join(world.project, "b"))]).toEqual([true, true]);
  });

  test("lists the user's skill, and does not read the other agent's folder", async () => {
    const { world, sh, offered } = await createUser();
    await sh(`autoloop install-skills --target ~/${agent === claude ? ".agents" : ".claude"}/skills`);
    expect(await offered()).toBe(false);
    await sh("autoloop install-skills --user");
    expect([await offered(), existsSync(join(world.project, ".agents"))]).toEqual([true, false]);
  });

  test("calls the MCP server that was added as the docs say", async () => {
    const { world, sh, model } = await createUser();
    delete world.env.AUTOLOOP_HOME;
    const lines = blocks("sh", ["docs/for-agents.md"]).flatMap(([, code]) => code.split("\n"));
    await sh(lines.find((line) => line.startsWith(`${name} mcp add`)));
    awaitServers(world);
    model.script(agent.tool("autoloop", "check_command", { command: "git push" }), { say: "It asks." });
    await sh(ask);
    expect(model.heard()).toContain("It changes a remote repository");
    expect(model.heard()).toContain("goal_propose");
  });
});

test("--user follows $CLAUDE_CONFIG_DIR, and two folders that are one get one copy", async () => {
  const world = createWorld();
  world.env.CLAUDE_CONFIG_DIR = join(world.userHome, "config");
  expect((await world.json("install-skills", "--user")).skills[0].path).toBe(
    join(world.userHome, "config/skills/autoloop"),
  );

  mkdirSync(join(world.project, ".agents"));
  symlinkSync(".agents", join(world.project, ".claude"));
  expect((await world.json("install-skills")).skills).toMatchObject([{ state: "installed" }]);
});

test("another skill of that name is kept, and a target that cannot be used is named", async () => {
  const world = createWorld();
  const theirs = world.write(join(world.project, "skills/autoloop/SKILL.md"), "Theirs");
  const fails = (exitCode, words) => ({ exitCode, stderr: expect.stringContaining(words) });
  const install = (...args) => world.cli(["install-skills", "--target", ...args]);
  expect(await install("skills")).toMatchObject(fails(1, "a skill that autoloop did not install"));
  expect(readFileSync(theirs, "utf8")).toBe("Theirs");
  expect(await install(theirs)).toMatchObject(fails(1, "is in the way"));
  expect(await install("skills", "--user")).toMatchObject(fails(2, "cannot be used with"));
  expect(await install("skills", "--force")).toMatchObject({ stdout: expect.stringContaining("replacing SKILL.md") });
});

test("the package ships the skill", async () => {
  const { env } = createWorld();
  const args = ["pack", "--dry-run", "--json", "--offline", "--no-update-notifier"];
  const [{ files }] = JSON.parse((await execa("npm", args, { cwd: ROOT, env, extendEnv: false })).stdout);
  expect(files.map(({ path }) => path)).toEqual(
    expect.arrayContaining([...SKILL, "skills/autoloop/references/index.md"]),
  );
});
