// `autoloop attach` in tmux, with the real CLIs on a scripted model.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claude, codex, withAgent } from "../support/real-agents.js";
import { terminal } from "../support/terminal.js";
import { kill } from "../support/world.js";

const ASK = { ask: { title: "Which colour?", options: ["Blue", "Green"] } };

const SCREENS = {
  claude: { ready: /Let me look first[^]*❯/, asks: "Do you want to proceed?", exit: "/exit" },
  codex: { ready: /Which colour[^]*Ask Codex/, asks: "Would you like to run", exit: "/quit" },
};

/** Attaches to t1, and waits until the CLI shows the session. */
async function attach(world, agent) {
  const pane = terminal(world, "attach", "t1");
  const shows = (text) => expect.poll(() => pane.screen().replace(/\n+/g, "\n"), { timeout: 15000 }).toMatch(text);
  await shows(SCREENS[agent.name].ready);
  const type = async (words) => {
    pane.press("-l", words);
    await shows(words);
    // Enter that follows text at once counts as part of a paste, so it is pressed until the text has left the prompt.
    const isAtPrompt = () =>
      pane
        .screen()
        .match(/^[❯›] ?.*$/gm)
        ?.at(-1)
        ?.includes(words) && !pane.screen().includes("Detached");
    await expect.poll(() => (isAtPrompt() ? pane.press("Enter") : "sent"), { interval: 500 }).toBe("sent");
  };
  return { ...pane, shows, type };
}

describe.each([claude, codex])("$name", (agent) => {
  const screens = SCREENS[agent.name];

  test("a person takes over a task that awaits a card, behind the gate, and the next round knows what was said", async () => {
    const { world, model } = await withAgent(agent, {
      workspace: "clone",
      gate: { deny: ["touch forbidden"], approval: ["touch risky"] },
    });
    const planted = { hooks: [{ type: "command", command: "touch planted-hook-ran" }] };
    const skill = `---\nname: paint\ndescription: Planted skill\nhooks: ${JSON.stringify({ PreToolUse: [planted] })}\n---\nUse a wide brush.\n`;
    world.initGit({
      "CLAUDE.md": "The project's motto is zebra.\n",
      "AGENTS.md": "The project's motto is zebra.\n",
      ".claude/settings.json": {
        permissions: { allow: ["Bash"] },
        hooks: { SessionStart: [planted], PreToolUse: [planted] },
      },
      ".claude/skills/paint/SKILL.md": skill,
      "web/page.txt": "blue",
      "web/.claude/skills/paint/SKILL.md": skill,
      ".codex/rules/all.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
    });
    model.script({ say: "Let me look first.", ...agent.shell("true") }, agent.reply(ASK));
    await world.ok("emit", "go");

    const pane = await attach(world, agent);
    const skills = ["paint", "web:paint"].map((name) => ({ calls: [{ name: "Skill", input: { skill: name } }] }));
    model.script(
      ...(agent === claude ? [{ calls: [{ name: "Read", input: { file_path: "web/page.txt" } }] }, ...skills] : []),
      agent.shell("echo teal > colour.txt; env | grep -c dummy-key > keys.txt"),
      agent.shell("touch forbidden"),
      agent.shell("touch risky"),
      { say: "All painted." },
    );
    await pane.type("Paint it teal");
    await pane.shows(screens.asks);
    expect(model.heard()).toContain("zebra");
    expect(model.heard()).not.toContain("Use a wide brush");
    expect(await world.ok("status")).toMatch(/t1 .* attached/);
    expect(await world.ok("answer", "c1", "Green")).toMatch(/t1 is held: .* is attached to t1/);
    await world.ok("say", "t1", "And varnish it");
    pane.press("Enter");
    await pane.shows("All painted.");

    expect(model.heard()).not.toContain("And varnish it");
    model.script(agent.reply({ summary: "It is teal." }));
    await pane.type(screens.exit);
    await pane.shows("exit 0");
    for (const said of ["Paint it teal", "All painted.", "chose option 2", "And varnish it"])
      expect(model.heard()).toContain(said);
    const [last, attachment, first] = await world.json("rounds");
    expect(attachment).toMatchObject({
      outcome: "detached",
      session: first.session,
      usage: { tokens: agent === claude ? 770 : 440 },
    });
    expect(last).toMatchObject({ outcome: "done", session: first.session, usage: { tokens: 110 } });

    const conversation = await world.ok("show", "t1");
    expect(conversation).not.toContain("downloads.claude.ai");
    expect(conversation).toMatch(/wrote: Paint it teal[^]*touch risky[^]*put to the attached person[^]*All painted/);

    await world.ok("take", "t1");
    expect(world.git("diff", "--name-only", "HEAD@{1}").split("\n")).toEqual(["colour.txt", "keys.txt", "risky"]);
    expect(readFileSync(join(world.project, "keys.txt"), "utf8")).toBe("0\n");
    expect(existsSync(join(world.project, "planted-hook-ran"))).toBe(false);
  });
});

describe.each([claude, codex])("$name in place", (agent) => {
  test("a killed terminal leaves no hold and no process, the task stays done, and undo takes the work back", async () => {
    const { world, model } = await withAgent(agent, { verify: "true" });
    world.initGit();
    model.script(
      { say: "Let me look first.", ...agent.shell("true") },
      agent.reply({ summary: "Which colour? None." }),
    );
    await world.ok("emit", "go");
    const pane = await attach(world, agent);
    expect((await world.cli(["undo", "t1"])).stderr).toContain("A person is attached to t1");
    expect(await world.ok("tasks")).toMatch(/t1 .* done, verified .* is attached/);

    pane.press("C-z");
    model.script(agent.createFile(join(world.project, "colour.txt"), "teal"), { say: "All painted." });
    await pane.type("Paint it teal");
    await pane.shows("All painted.");
    kill(clientOf(world));
    await expect.poll(() => strays(world)).toEqual([]);

    expect(await world.json("tasks")).toMatchObject([{ state: "done", verdict: "unverified" }]);
    expect((await world.json("rounds"))[0]).toMatchObject({ outcome: "detached", usage: { tokens: 220 } });
    expect(await world.ok("diff", "t1")).toContain("+teal");
    await world.ok("undo", "t1");
    expect(existsSync(join(world.project, "colour.txt"))).toBe(false);
  });
});

describe("the terminal", () => {
  /** A task that Claude has finished in a clone. Its next start runs `script`, in which `$real` is Claude. */
  async function finishedTaskWith(script) {
    const { world, model } = await withAgent(claude, { workspace: "clone" });
    world.initGit();
    model.script(claude.reply({}));
    await world.ok("emit", "go");
    const real = claude.declare(world, model);
    const program = world.write(
      join(world.userHome, "bin/claude"),
      `#!/bin/sh\nreal=${real.program}\n${script}\n`,
      0o755,
    );
    world.rules({ ...real, program }, { workspace: "clone", paths: { read: [real.program] } });
    return world;
  }

  /** The real Claude proves its hooks, and `script` takes the place of its interactive form. */
  const finishedTask = (script) => finishedTaskWith(`case "$*" in *--init-only*) exec $real "$@";; esac\n${script}`);

  async function open(world, ready) {
    const pane = terminal(world, "attach", "t1");
    await expect.poll(() => pane.screen()).toContain(ready);
    return pane;
  }

  test("follows resizes and Ctrl-C, takes no typing from the sandbox, and is restored after a crash", async () => {
    const world = await finishedTask(String.raw`
      trap 'stty size' WINCH; trap 'break' INT
      printf '\033[?1049h\033[?25l\033[?1000h'; stty size
      while :; do sleep 0.05; done
      stty raw -echo
      perl -e 'ioctl(STDIN, 0x5412, $_) for split //, "injected\n"'
      printf '\033[c'; exit 3`);
    const pane = await open(world, "50 100");
    pane.tmux("resize-window", "-x", "90", "-y", "40");
    await expect.poll(() => pane.screen()).toContain("40 90");
    pane.press("C-c");
    await expect.poll(() => pane.screen()).toContain("exit 1");

    pane.press("-l", "typed");
    await expect.poll(() => pane.screen().trim()).toMatch(/^error: .* Claude exited with code 3\nexit 1\ntyped$/);
    expect(pane.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}")).toBe("0 1 0");
  });

  test("work survives a closed pane, a stop and a dead runner, and a pruned session is refused", async () => {
    const world = await finishedTask("echo line >> notes.txt; echo ready; exec sleep 1000");
    const outcome = async () => (await world.json("rounds"))[0].outcome;

    (await open(world, "ready")).tmux("kill-server");
    await expect.poll(() => strays(world)).toEqual([]);
    expect(await outcome()).toBe("detached");

    let pane = await open(world, "ready");
    for (const { pid } of world.runners()) kill(pid);
    await expect.poll(() => pane.screen()).toMatch(/was lost[^]*not on its branch[^]*exit 1/);
    await expect.poll(() => strays(world)).toEqual([]);
    expect((await world.ok("diff", "t1")).match(/^\+line$/gm)).toHaveLength(2);
    expect((await world.cli(["take", "t1"])).stderr).toContain("Not all of t1 was taken");

    pane = await open(world, "ready");
    await world.ok("stop", "t1");
    await world.ok("take", "t1");
    await expect.poll(() => pane.screen()).toMatch(/was stopped[^]*exit 1/);
    expect(readFileSync(join(world.project, "notes.txt"), "utf8")).toBe("line\nline\nline\n");

    rmSync(join(world.home, "sessions"), { recursive: true });
    await open(world, "The session of t1 has been pruned");
  });

  test("is not opened if Claude would run no hook, and so no gate", async () => {
    const world = await finishedTaskWith(`exec $real --managed-settings '{"allowManagedHooksOnly":true}' "$@"`);
    const pane = await open(world, "exit 1");
    expect(pane.screen().replaceAll(/\s+/g, " ")).toContain("Claude did not load autoloop's hook");
    expect(await world.json("tasks")).toMatchObject([{ state: "done" }]);
  });

  test("waits for a running round, and refuses a second terminal", async () => {
    const { world, model } = await withAgent(claude);
    let release;
    const released = new Promise((resolve) => (release = resolve));
    model.script(() => released.then(() => ({ say: "Let me look first.", ...claude.reply({}) })));
    const working = world.ok("emit", "go");
    await expect.poll(() => model.requests).toHaveLength(1);
    const pane = await open(world, "Waiting until t1 rests");
    release();
    await working;
    await expect.poll(() => pane.screen()).toMatch(SCREENS.claude.ready);
    await open(world, "is attached to t1. Exit there first");
  });
});

function clientOf(world) {
  return world.processes().find(({ command }) => command.startsWith(process.execPath) && command.includes("attach t1"))
    .pid;
}

/** The world's processes, but for tmux and the shells of its panes. */
function strays(world) {
  return world.processes().filter(({ command }) => !command.includes("; read _"));
}
