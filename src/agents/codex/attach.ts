// Codex's own terminal interface, as the client of an app server that is started as in a round. The runner relays
// between the two, and so keeps the gate in the way. The interface's own approval modes cannot do that.
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { WebSocketServer, type WebSocket } from "ws";
import type { RelayedTerminal } from "../../system/terminal.js";
import type { AgentResult, AgentRound } from "../agent.js";
import { endedAtTerminal, EXIT_GRACE_MS } from "../endings.js";
import { estimatePrice } from "../prices.js";
import { prepareHome } from "./home.js";
import { GatedRelay } from "./relay.js";

export async function attach(round: AgentRound, terminal: RelayedTerminal): Promise<AgentResult> {
  const { isBilled, ...home } = await prepareHome(round);
  const { program = [] } = round.agent;
  let client: WebSocket | undefined;
  const relay = new GatedRelay(round, {
    toClient: (line) => client?.send(line),
    toServer: (line) => server.write(`${line}\n`),
  });
  const onLine = (line: string) => relay.fromServer(line);
  const server = round.start({ ...home, argv: [...program, "app-server"], keepsSession: true, onLine });

  // Only the interface's sandbox shows the socket, so a command cannot approve itself. TMPDIR may be too long for it.
  const folder = realpathSync(mkdtempSync("/tmp/autoloop-"));
  const socket = join(folder, "gate.sock");
  const listener = createServer().listen(socket);
  const removeSocket = () => {
    listener.close();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await once(listener, "listening");
    new WebSocketServer({ server: listener }).once("connection", (connected) => {
      removeSocket();
      client = connected.on("error", () => {}).on("message", (data: Buffer) => relay.fromClient(data.toString()));
    });
    // Without the round's mark, the interface's exit does not kill the server, which still has its session to save.
    const { AUTOLOOP_CONTEXT: _mark, ...env }: Record<string, string> = { ...home.env, ...terminal.env };
    const argv = [...program, "resume", "--remote", `unix://${socket}`, relay.threadId];
    const screen = round.start({ ...home, argv, env, write: [folder], keepsSession: true, terminal, onLine() {} });
    void server.exited.then(() => screen.endWithin(EXIT_GRACE_MS));
    const exit = await screen.exited;
    server.endInput();
    const { errorOutput } = await server.endWithin(EXIT_GRACE_MS);

    const { threadId: id, meter } = relay;
    const price = meter.usage && (await estimatePrice(meter.calls(id), round.agent.prices, isBilled));
    const usage = price ? { ...meter.usage, ...price } : { tokens: 0, usd: 0 };
    const ending = endedAtTerminal("Codex", { ...exit, errorOutput: exit.errorOutput || errorOutput });
    return { ...ending, usage, transcript: { id, totals: meter.totalsOf(id) ?? round.transcript?.totals } };
  } finally {
    client?.terminate();
    removeSocket();
  }
}
