import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { makeFolder, type Home } from "../system/home.js";
import { connectTo, listenAt } from "../system/sockets.js";

/** A hub that runs function agents keeps a socket open, so that the others can tell when it has died. */
export class Presence {
  private readonly visitors = new Set<Socket>();
  private server?: Server;

  static visit(home: Home, hub: string): Promise<Socket | undefined> {
    return connectTo(home.path("hubs", hub));
  }

  async announce(home: Home, hub: string): Promise<void> {
    this.server = await listenAt(join(makeFolder(home.path("hubs")), hub), (socket) => {
      this.visitors.add(socket);
      socket.once("close", () => this.visitors.delete(socket)).resume();
    });
  }

  close(): void {
    this.server?.close();
    for (const socket of this.visitors) socket.destroy();
  }
}
