import { shorten } from "../../text/phrases.js";
import { isRecord } from "../../text/json.js";
import { fieldReader } from "../fields.js";
import { ServiceError } from "../source.js";

const FIXES = new Map([
  [401, 'The "token" is wrong or has expired'],
  [403, 'Check what the "token" may do'],
  [404, 'Check the name, and that the "token" may see it'],
]);

/** The forge understood the request and refused it. Trying again later does not help. */
export class ApiRefusal extends ServiceError {
  constructor(
    forge: string,
    readonly status: number,
    said: string,
  ) {
    const refusal = `${forge} answered ${status}${said && ` (${shorten(said, 200)})`}`;
    super(FIXES.has(status) ? `${refusal}. ${FIXES.get(status)}` : refusal, { isLasting: true });
  }
}

/** Reads the forge's own words from the body of an error. */
export function wordsOf(body: unknown): string {
  // GitHub's `message` for a 422 is only "Validation Failed", and the details are in `errors`.
  const words = fieldReader(body).all(
    "message",
    "error",
    "error_description",
    "errors",
    "errors.message",
    "errors.field",
  );
  // GitLab's `message` may be an object that lists the faults of each field.
  const byField = isRecord(body) && isRecord(body.message) ? Object.entries(body.message) : [];
  return [...words, ...byField.map(([field, faults]) => `${field} ${[faults].flat().join(", ")}`)].join(": ");
}
