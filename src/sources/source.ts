import type { z } from "zod";
import type { EventInput } from "../core/events.js";

export interface Request {
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

export type SourceEvent = Omit<EventInput, "source">;

/** One sender's contract: how it proves itself, and how its requests become events. */
export interface SourceKind {
  /** The key in the rules that names its secret. No source works without one. */
  secretKey: "secret" | "token";
  options: z.ZodRawShape;
  /** Whether its events say who may write to the repository. If so, `from` defaults to "members". */
  knowsMembers: boolean;
  /** Why the request is not the sender's, or nothing if it is. It may be asked before the body has arrived. */
  refuse(headers: Request["headers"], secret: string, body?: Buffer): Promise<string | undefined>;
  /** Throws an `AutoloopError` if the request makes no sense. */
  read(request: Request, options: Record<string, unknown>): SourceEvent[];
}
