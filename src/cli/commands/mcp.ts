import { serveMcp } from "../../mcp/server.js";
import { interrupted, type Session } from "../session.js";

export async function mcp(session: Session): Promise<number> {
  const server = await serveMcp(session.home, (message) => session.warn(message));
  if (process.stdin.isTTY) session.warn("This waits for an MCP client on standard input. Ctrl-C ends it.");
  await Promise.race([server.ended, interrupted()]);
  await server.close();
  return 0;
}
