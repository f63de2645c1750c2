// Stands in for `systemctl --user`. It records each call, and runs a unit as the real systemd has parsed it.
import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export async function systemctl({ folder, units, analyze }) {
  const args = process.argv.slice(2);
  const [scope, verb] = args;
  const unit = args.at(-1);
  const pidFile = join(folder, `${unit}.pid`);
  fs.appendFileSync(join(folder, "calls"), `${args.join(" ")}\n`);
  if (scope !== "--user" || fs.existsSync(join(folder, "absent"))) {
    console.error("Failed to connect to bus: No medium found");
    process.exit(1);
  }

  const pid = fs.existsSync(pidFile) ? Number(fs.readFileSync(pidFile, "utf8")) : undefined;
  if (verb === "show") {
    const isUp = unit.endsWith(".timer") || isAlive(pid);
    console.log(`ActiveState=${pid === undefined ? "inactive" : isUp ? "active" : "failed"}`);
  }
  if (["restart", "stop", "disable"].includes(verb)) {
    if (isAlive(pid)) {
      // Without this setting systemd ends every process that the service has started, detached or not.
      const keepsChildren = dump(analyze, join(units, unit), folder).includes("KillMode: process");
      for (const victim of keepsChildren ? [pid] : [...descendants(pid), pid]) process.kill(victim, "SIGTERM");
      while (isAlive(pid)) await sleep(10);
    }
    fs.rmSync(pidFile, { force: true });
  }
  if (verb === "restart")
    fs.writeFileSync(pidFile, unit.endsWith(".timer") ? "0" : String(start(analyze, join(units, unit), folder)));
}

function start(analyze, file, folder) {
  const parsed = dump(analyze, file, folder);
  const env = Object.fromEntries(Array.from(parsed.matchAll(/^\s*Environment: (\w+)=(.*)$/gm), ([, ...pair]) => pair));
  // systemd prints the line as a shell would quote it, and before it has expanded variables.
  const words = spawnSync("/bin/sh", ["-c", `printf '%s\\0' ${/Command Line: (.*)/.exec(parsed)[1]}`], {
    encoding: "utf8",
  });
  const [program, ...rest] = words.stdout
    .split("\0")
    .slice(0, -1)
    .map((word) => word.replaceAll(/\$(\$|\{\w+\})/g, (_, what) => (what === "$" ? "$" : "")));
  const output = fs.openSync(join(folder, "journal"), "a");
  const child = spawn(program, rest, { env, cwd: "/", detached: true, stdio: ["ignore", output, output] });
  child.unref();
  return child.pid;
}

function dump(analyze, file, folder) {
  const env = { XDG_RUNTIME_DIR: folder, HOME: folder, SYSTEMD_LOG_LEVEL: "debug" };
  return spawnSync(analyze, ["--user", "verify", file], { env, encoding: "utf8" }).stdout;
}

function statOf(pid) {
  try {
    const [state, parent] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return { state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

function isAlive(pid) {
  return (statOf(pid)?.state ?? "Z") !== "Z";
}

function descendants(pid) {
  const all = fs.readdirSync("/proc").map(Number).filter(Boolean);
  return all.filter((other) => statOf(other)?.parent === pid).flatMap((child) => [...descendants(child), child]);
}
