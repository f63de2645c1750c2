/** `usage` and `rules`: fix what was typed. `refused`: understood, but not possible now. `storage`: nothing was stored. */
export type ErrorKind = "usage" | "rules" | "refused" | "storage";

/** An error whose message is written for a person: it names the cause and the fix. */
export class AutoloopError extends Error {
  override readonly name = "AutoloopError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
