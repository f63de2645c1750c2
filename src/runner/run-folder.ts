import { lstatSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ActionResult } from "../core/actions/proposal.js";
import type { RoundResult } from "../core/rounds/results.js";
import { parseStored, readIfPresent, syncFile, withFullDiskError, writeAtomically } from "../system/files.js";
import { makeFolder } from "../system/home.js";
import { codeOf } from "../text/errors.js";
import { OutputLog } from "./output-log.js";

export type JobResult = RoundResult | ActionResult;

/** What a runner saves before it has a result. If the runner dies, the hub learns only this about the round. */
export type Checkpoint = Pick<RoundResult, "transcript" | "keepsDirectory" | "changes" | "clone" | "heard">;

/** The folder through which a job's runner and the hubs communicate. The agent sees only `exchange`. */
export class RunFolder {
  readonly output: OutputLog;
  readonly exchange: string;
  /** The one part of `exchange` that the agent can write. */
  readonly replyFolder: string;
  readonly contextFile: string;
  /** Lists the hosts that the agent has been refused in this round. */
  readonly refusalsFile: string;
  /** A link to the socket of the one runner that this round or action will ever have. */
  readonly runner: string;
  /** The socket at which a round's runner gives the changes so far. */
  readonly diffSocket: string;
  private checkpoint: Checkpoint = {};

  constructor(readonly path: string) {
    this.output = new OutputLog(path);
    this.exchange = join(path, "io");
    this.replyFolder = join(this.exchange, "out");
    this.contextFile = join(this.exchange, "context.json");
    this.refusalsFile = join(this.exchange, "refused-hosts.txt");
    this.runner = join(path, "runner");
    this.diffSocket = join(path, "diff.sock");
  }

  /** Claims the job for this runner. Only the first claim succeeds, so starting a runner twice is harmless. */
  claim(socketName: string): boolean {
    try {
      makeFolder(this.path);
      withFullDiskError(this.path, () => symlinkSync(socketName, this.runner));
      return true;
    } catch (error) {
      if (codeOf(error) === "EEXIST") return false;
      throw error;
    }
  }

  /** Syncs the claim to disk. Otherwise a power cut could lose it, and the action would run a second time. */
  makeClaimDurable(): void {
    for (const folder of [this.path, dirname(this.path), dirname(dirname(this.path))]) syncFile(folder);
  }

  isClaimed(): boolean {
    return lstatSync(this.runner, { throwIfNoEntry: false }) !== undefined;
  }

  /** Adds to the checkpoint that this runner has saved so far. */
  saveCheckpoint(more: Checkpoint): void {
    writeAtomically(join(this.path, "note.json"), JSON.stringify(Object.assign(this.checkpoint, more)));
  }

  readCheckpoint(): Checkpoint {
    return (this.readJson("note.json") as Checkpoint | undefined) ?? {};
  }

  writeResult(result: JobResult): void {
    writeAtomically(join(this.path, "result.json"), JSON.stringify(result));
  }

  readResult(): unknown {
    return this.readJson("result.json");
  }

  /** A damaged file counts as missing: the round is then lost, or the action's outcome unknown. */
  private readJson(name: string): unknown {
    return parseStored(readIfPresent(join(this.path, name)));
  }
}
