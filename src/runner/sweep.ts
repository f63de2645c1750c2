import { readdirSync, readFileSync } from "node:fs";

const MOST_PASSES = 10;

/**
 * Ends a round's processes that have left its process group. Each has inherited the path of the round's own context
 * file, which no other process has. Only Linux shows that; elsewhere this does nothing.
 */
export function sweep(contextFile: string): void {
  if (process.platform !== "linux") return;
  const mark = Buffer.from(`AUTOLOOP_CONTEXT=${contextFile}\0`);
  // One of them may fork while it is being found.
  for (let pass = 0; pass < MOST_PASSES; pass += 1) {
    const found = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && hasMark(name, mark));
    if (found.length === 0) return;
    for (const pid of found) signal(Number(pid), "SIGKILL");
  }
}

/** A negative id is a process group. One that is already gone is no error. */
export function signal(id: number, name: NodeJS.Signals): void {
  try {
    process.kill(id, name);
  } catch {
    // It has ended by itself.
  }
}

function hasMark(pid: string, mark: Buffer): boolean {
  try {
    return Number(pid) !== process.pid && readFileSync(`/proc/${pid}/environ`).includes(mark);
  } catch {
    return false;
  }
}
