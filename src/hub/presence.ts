import { readdirSync, rmSync, statSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { realDirectory } from "../system/files.js";
import { makeFolder, type Home } from "../system/home.js";
import { connectTo, listenAt } from "../system/sockets.js";

const STALE_AFTER_MS = 60_000;

/** A hub that stays open keeps a socket, so that the others can tell that it is there, and when it has died. */
export class Presence {
  private readonly visitors = new Set<Socket>();
  private server?: Server;

  static visit(home: Home, hub: string): Promise<Socket | undefined> {
    return connectTo(home.path("hubs", hub));
  }

  /** Whether some other hub is working on all that is due. */
  static async isAnyoneServing(home: Home, except: string): Promise<boolean> {
    for (const hub of readdirSync(makeFolder(home.path("hubs"))).filter((name) => name !== except)) {
      const socket = await Presence.visit(home, hub);
      if (socket) return Boolean(socket.destroy());
      // A new one refuses for the instant before it listens.
      const madeAt = statSync(home.path("hubs", hub), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (madeAt < Date.now() - STALE_AFTER_MS) rmSync(home.path("hubs", hub), { force: true });
    }
    return false;
  }

  /** Whether any hub stays open on the home. It only looks: no folder is made, and no dead socket is cleared. */
  static async isAnyoneThere(home: Home): Promise<boolean> {
    for (const hub of realDirectory(home.path("hubs")) ? readdirSync(home.path("hubs")) : []) {
      if ((await Presence.visit(home, hub))?.destroy()) return true;
    }
    return false;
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
