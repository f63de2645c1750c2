import { realpathSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isWithin, readIfPresent, readUntrusted, writeAtomically } from "../system/files.js";
import { isRecord } from "../text/json.js";

const SYNC_MS = 500;
const LARGEST_LOGIN_BYTES = 1_000_000;

/**
 * Lends an agent a copy of its login file. The folder that holds the real one also holds the user's hooks and
 * settings, so it stays hidden. A refreshed token makes the old one worthless, so changes are carried both ways.
 */
export class LentLogin {
  private agreed: string;
  private readonly timer: NodeJS.Timeout;

  private constructor(
    private readonly original: string,
    private readonly copy: string,
    private readonly within: string,
    private readonly conceal: (values: string[]) => void,
  ) {
    this.agreed = this.handOver();
    this.timer = setInterval(() => this.sync(), SYNC_MS);
  }

  /** Nothing if the user has no such file. `copy` lies below `within`, which the agent can write. */
  static lend(
    original: string,
    copy: string,
    within: string,
    conceal: (values: string[]) => void,
  ): LentLogin | undefined {
    return readIfPresent(original) && new LentLogin(realpathSync(original), copy, within, conceal);
  }

  end(): void {
    clearInterval(this.timer);
    this.sync();
    if (this.isInPlace()) rmSync(this.copy, { recursive: true, force: true });
  }

  private sync(): void {
    try {
      const users = readIfPresent(this.original)?.toString();
      if (users !== this.agreed) {
        if (users !== undefined) this.agreed = this.handOver();
        return;
      }
      const agents = this.isInPlace() ? readUntrusted(this.copy, LARGEST_LOGIN_BYTES)?.toString() : undefined;
      // Only the same kind of login goes back, never an emptied or half-written file.
      if (agents === undefined || agents === users || !keysOf(users).every((key) => keysOf(agents).includes(key)))
        return;
      writeAtomically(this.original, agents);
      this.agreed = agents;
      this.conceal(tokensIn(agents));
    } catch {
      // One side is in the middle of a write. The next look finds it whole.
    }
  }

  private handOver(): string {
    const content = readIfPresent(this.original)?.toString() ?? "";
    this.conceal(tokensIn(content));
    if (this.isInPlace()) writeAtomically(this.copy, content);
    return content;
  }

  /** The agent could have swapped a folder on the way for a link to somewhere else. */
  private isInPlace(): boolean {
    try {
      return isWithin(realpathSync(dirname(this.copy)), this.within);
    } catch {
      return false;
    }
  }
}

function keysOf(json: string): string[] {
  const value: unknown = JSON.parse(json);
  return isRecord(value) ? Object.keys(value) : [];
}

function tokensIn(json: string): string[] {
  return Array.from(json.matchAll(/(?:token|key|access|refresh)"\s*:\s*"([^"\\]+)"/gi), ([, value = ""]) => value);
}
