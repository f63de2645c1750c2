import { relative } from "node:path";
import { matchesGlob } from "../core/matching.js";
import { isWithin } from "../system/files.js";
import type { Removal, Setting } from "./setting.js";
import { isKnown } from "./shell/words.js";
import { denied, red, type Objection } from "./verdict.js";

const READ_ONLY = "This rule may only read";

/** Judges what a call does to files. It remembers what the call's earlier commands made or moved. */
export class Effects {
  private readonly made: string[] = [];
  private readonly moved: string[] = [];

  constructor(private readonly setting: Setting) {}

  isThere(path: string): boolean {
    return (
      this.setting.ground.exists(path) ||
      this.made.some((made) => isWithin(made, path)) ||
      isWithin(path, this.setting.ground.scratch)
    );
  }

  /** In the sandbox such a file is simply not there. */
  read(path: string): Objection | undefined {
    const { sandboxed, access, ground } = this.setting;
    if (sandboxed || access === "full" || !isKnown(path) || !ground.isPrivate(path)) return undefined;
    return denied(`${path} holds credentials or autoloop's own state`);
  }

  /** The sandbox enforces `read` by itself, and better. */
  edit(): Objection | undefined {
    return this.setting.access === "read" && !this.setting.sandboxed ? denied(READ_ONLY) : undefined;
  }

  write(path: string): Objection | undefined {
    const { sandboxed, access, ground } = this.setting;
    if (/^\/dev\/(tcp|udp)\//.test(path)) return red("remote", path);
    if (/^\/dev\/(sd|nvme|vd|xvd|disk|mapper)/.test(path)) return red("delete", path);
    if (path.startsWith("/dev/")) return undefined;
    if (!isKnown(path)) return sandboxed ? undefined : (this.edit() ?? red("outside", "the path is computed"));

    if (ground.mayWrite(path)) {
      if (access === "full" && ground.isPrivate(path)) return red("permissions", path);
      if (!ground.exists(path)) this.made.push(path);
      return undefined;
    }
    if (access === "read") return denied(READ_ONLY);
    if (ground.isPrivate(path) || sandboxed) return denied(`${path} is outside what this rule may write`);
    return red("outside", path);
  }

  moveTo(path: string): void {
    this.moved.push(path);
  }

  remove(removal: Removal): Objection | undefined {
    const { access, ground } = this.setting;
    const { path } = removal;
    if (access === "read" && isKnown(path) && isWithin(path, ground.workspace)) return denied(READ_ONLY);
    if (!isKnown(path)) return red("delete", "which files is known only when it runs");

    const overlaps = (other: string) => isWithin(other, path) || isWithin(path, other) || matchesGlob(path, other);
    const isMadeHere = this.made.some((made) => isWithin(path, made));
    const loss = this.moved.find(overlaps) ?? (isMadeHere ? undefined : ground.firstLoss(removal));
    if (loss === undefined) return undefined;
    const name = isWithin(loss, ground.workspace) ? relative(ground.workspace, loss) || "." : loss;
    return red("delete", `${name} cannot be restored`);
  }
}
