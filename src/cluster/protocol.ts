import { gunzipSync, gzipSync } from "node:zlib";
import type { ActionResult } from "../core/actions/proposal.js";
import type { RoundResult } from "../core/rounds/results.js";
import type { Rule, SecretRef } from "../core/rules/rule.js";
import type { ActionPlan, RoundPlan } from "../runner/plan.js";

// The messages that hubs and workers exchange through Temporal.

/** The protocol's version. Raise it when a hub and a worker of different releases would no longer understand each other. */
export const PROTOCOL = 1;
/** The size of the parts in which a message is sent. Temporal refuses a payload over 2 MB, and warns of one over 512 KB. */
const PART_BYTES = 500_000;
const MAX_UNPACKED_BYTES = 400_000_000;

export const WORKER_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

/** A round or an action, as a hub sends it to a worker. It names the secrets that it needs, but holds none of their values. */
export interface JobRequest {
  plan: RoundPlan | ActionPlan;
  rule: Rule;
  /** The values that are written directly in the hub's rules, which the worker could not resolve by itself. */
  settings: Record<SecretRef, string>;
}

export interface JobResponse {
  result: RoundResult | ActionResult;
  progress: RemoteOutput;
}

/** The last lines of a job's record, as they are stored, and the number of all its lines. */
export interface RemoteOutput {
  count: number;
  lines: string[];
}

export interface JobHeader {
  /** The name of the job's folder, on the hub and on the worker. It is also the id of the job's workflow. */
  id: string;
  /** The number of parts of the packed `JobRequest`. All but the first are sent with `put` before the job starts. */
  parts: number;
  lostAfterMs: number;
  timeoutMs: number;
}

export interface Activities {
  /** Runs the job. Resolves with the number of parts of the packed `JobResponse`, in two bytes, followed by the first part. */
  run(header: JobHeader, first: Uint8Array): Promise<Uint8Array>;
  put(id: string, index: number, part: Uint8Array): Promise<void>;
  get(id: string, index: number): Promise<Uint8Array>;
}

export function workerQueue(worker: string): string {
  return `autoloop/${worker}`;
}

/** Compresses a message, and cuts it into parts that each fit in one payload. */
export function pack(value: JobRequest | JobResponse): Buffer[] {
  const bytes = gzipSync(JSON.stringify(value));
  return Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, index) =>
    bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES),
  );
}

export function unpack(parts: Uint8Array[]): unknown {
  return JSON.parse(gunzipSync(Buffer.concat(parts), { maxOutputLength: MAX_UNPACKED_BYTES }).toString());
}

export function withCount([first = Buffer.alloc(0), ...rest]: Buffer[]): Buffer {
  const count = Buffer.alloc(2);
  count.writeUInt16BE(rest.length + 1);
  return Buffer.concat([count, first]);
}

export function readCount(bytes: Uint8Array): { count: number; first: Uint8Array } {
  return { count: Buffer.from(bytes).readUInt16BE(), first: bytes.subarray(2) };
}
