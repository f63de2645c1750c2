import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { findProgram } from "../../src/system/files.js";
import { freePort } from "./servers.js";
import { createWorld, ROOT } from "./world.js";

/**
 * A user whose PATH is one folder. It has stand-ins for the system's managers and no `node`, so nothing reaches this
 * machine's own manager or agents, and no test finds a program by luck.
 */
export async function createOperator(options = {}) {
  const world = createWorld(options);
  const [bin, folder] = [join(world.userHome, "my bin"), join(world.root, "manager")];
  const units = join(world.userHome, ".config/systemd/user");
  const analyze = findProgram("systemd-analyze", process.env.PATH, "/");
  const source = readFileSync(join(ROOT, "test/support/systemctl.mjs"), "utf8");
  const program = world.write(
    join(folder, "systemctl.mjs"),
    `${source}\nawait systemctl(${JSON.stringify({ folder, units, analyze })});`,
  );
  const tool = (name, script, firstLine = "#!/bin/sh") =>
    world.write(join(bin, name), `${firstLine}\n${script}\n`, 0o755);
  tool("systemctl", `exec '${process.execPath}' '${program}' "$@"`);
  tool("loginctl", "echo Linger=no");
  world.env.PATH = bin;
  const listen = `127.0.0.1:${await freePort()}`;

  return {
    world,
    units,
    listen,
    tool,
    rules: (agent, rule = {}, rest = {}) => world.rules(agent, rule, { listen, ...rest }),
    loseManager: () => world.write(join(folder, "absent"), ""),
    unitFiles: () => (existsSync(units) ? readdirSync(units) : []),
    systemctl: (...args) => execa(join(bin, "systemctl"), ["--user", ...args], { env: world.env, extendEnv: false }),

    /** The calls that change something, with each home's mark taken out of its unit's name. */
    calls: () =>
      readFileSync(join(folder, "calls"), "utf8")
        .replaceAll(/-[\da-f]{8}\./g, ".")
        .split("\n")
        .filter((line) => line && !line.startsWith("--user show")),

    /** What the real systemd has to say against the installed units. */
    async verify() {
      const files = readdirSync(units).map((name) => join(units, name));
      const env = { XDG_RUNTIME_DIR: folder, HOME: folder };
      return (await execa(analyze, ["--user", "verify", ...files], { env, extendEnv: false, all: true })).all;
    },

    doctor: async (...args) => {
      const { exitCode, stdout, stderr } = await world.cli(["doctor", "--json", ...args]);
      if (stdout === "") throw new Error(stderr);
      const report = JSON.parse(stdout);
      return { ...report, exitCode, stdout, problems: report.findings.filter(({ level }) => level === "problem") };
    },

    /** Runs a fix as it was printed. */
    shell: (line) => execa("/bin/sh", ["-c", line], { env: { ...world.env, PATH: "/usr/bin:/bin" }, extendEnv: false }),
  };
}

/** Every path below a folder, with each file's mode and content. */
export function contentsOf(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const stats = statSync(join(folder, name));
    return [name, stats.mode, stats.isFile() && readFileSync(join(folder, name), "base64")];
  });
}
