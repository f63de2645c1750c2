import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort, scratchFolder, startProgram } from "./servers.js";
import { createWorld } from "./world.js";

/** A real Temporal server on loopback, which keeps its state across a restart. */
export async function startTemporal() {
  const folder = scratchFolder();
  const [port, http, metrics] = [await freePort(), await freePort(), await freePort()];
  const flags = {
    ip: "127.0.0.1",
    port,
    "http-port": http,
    "metrics-port": metrics,
    "db-filename": join(folder, "db"),
    "log-level": "never",
  };
  const args = [
    "server",
    "start-dev",
    "--headless",
    ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
  ];
  const temporal = {
    address: `127.0.0.1:${port}`,
    database: join(folder, "db"),
    stop: undefined,
    async start() {
      const server = startProgram("temporal", args, { env: { HOME: folder } });
      temporal.stop = server.stop;
      await expect.poll(() => server.output, { interval: 100 }).toMatch(/Server:|^panic:/);
      // It picks its inner ports by itself, and dies if another test takes one meanwhile.
      if (server.output.startsWith("panic:")) await temporal.start();
    },
  };
  await temporal.start();
  return temporal;
}

/** Another user with another home, who has the same `~/project`. */
export function createMachine(name, temporal, { env = {}, cluster = {} } = {}) {
  const world = createWorld({ env });
  mkdirSync(world.home, { recursive: true });
  world.write(join(world.home, "rules.json"), { cluster: { temporal: temporal.address, lostAfter: "6s", ...cluster } });
  const machine = Object.assign(world, {
    name,
    child: undefined,
    output: "",
    async start(capacity = 4) {
      machine.output = "";
      machine.child = world.cli([
        "worker",
        "--name",
        name,
        "--pool",
        "all",
        "--capacity",
        String(capacity),
        "--allow",
        "~/project",
      ]);
      for (const stream of [machine.child.stdout, machine.child.stderr])
        stream.on("data", (chunk) => (machine.output += chunk));
      await expect.poll(() => machine.output, { timeout: 60_000 }).toContain("working as");
      return machine;
    },
  });
  return machine;
}

/** A hub whose one rule goes to workers. Its script is copied into each machine's project. */
export function createHub(temporal, machines, behave, rule = {}) {
  const hub = createWorld();
  return Object.assign(
    hub,
    { configure: (next, fields = {}) => configure(hub, temporal, machines, next, fields) },
    { file: configure(hub, temporal, machines, behave, rule) },
  );
}

function configure(hub, temporal, machines, behave, rule) {
  for (const machine of machines) machine.write(join(machine.project, "agent.mjs"), machine.source(behave));
  const agent =
    typeof behave === "string"
      ? { use: "command", command: behave }
      : { use: "command", command: [process.execPath, "~/project/agent.mjs"] };
  return hub.rules(
    agent,
    { host: "all", cwd: "~/project", ...rule },
    { cluster: { temporal: temporal.address, lostAfter: "6s" } },
  );
}
