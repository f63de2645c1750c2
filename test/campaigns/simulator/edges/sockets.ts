// Sockets between simulated processes. As with real ones, a file stays when its listener dies.
import { EventEmitter } from "node:events";
import { rmSync, utimesSync, writeFileSync } from "node:fs";
import { realPath } from "../../../../src/system/files.js";
import { machine } from "../machine.js";

export { whenClosed } from "../../../../src/system/sockets.js";

const listeners = new Map();

export async function listenAt(path, onConnection) {
  const owner = machine.current;
  writeFileSync(path, "");
  utimesSync(path, machine.now / 1000, machine.now / 1000);
  listeners.set(path, { owner, onConnection });
  owner.held.add(() => listeners.delete(path));
  await owner.sleep();
  return { close: () => listeners.delete(path) && rmSync(path) };
}

export async function connectTo(path) {
  const caller = machine.current;
  const listener = listeners.get(realPath(path));
  const near = listener && new Socket(caller);
  if (near) {
    const far = Object.assign(new Socket(listener.owner), { peer: near });
    near.peer = far;
    far.receive(() => (listeners.has(realPath(path)) ? listener.onConnection(far) : far.destroy()));
  }
  await caller.sleep();
  return near;
}

class Socket extends EventEmitter {
  closed = false;
  inbox = [];

  constructor(owner) {
    super();
    this.owner = owner;
    owner.held.add(() => this.destroy());
  }

  /** Turns come in any order, but what one socket hears keeps its own. */
  receive(happening) {
    this.inbox.push(happening);
    this.owner.after(0, () => this.inbox.shift()());
  }

  write(text, done) {
    if (!this.isDestroyed) this.peer.receive(() => this.peer.emit("data", text));
    if (done) this.owner.after(0, done);
  }

  end() {
    this.peer.receive(() => this.peer.destroy());
  }

  destroy() {
    if (this.isDestroyed) return this;
    this.isDestroyed = true;
    this.receive(() => {
      this.closed = true;
      this.emit("close");
    });
    this.peer.receive(() => this.peer.destroy());
    return this;
  }

  setEncoding() {}

  resume() {}
}
