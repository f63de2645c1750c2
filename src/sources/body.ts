import { AutoloopError } from "../text/errors.js";
import { isRecord, parseJson } from "../text/json.js";
import type { Request } from "./source.js";

export function isForm({ headers }: Request): boolean {
  return mediaType(headers) === "application/x-www-form-urlencoded";
}

export function textOf({ headers, body }: Request): string {
  const charset = /charset="?([\w-]+)/i.exec(headers["content-type"] ?? "")?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(body);
  } catch {
    throw new AutoloopError("usage", "not text in its charset, which is UTF-8 unless Content-Type names another");
  }
}

export function objectOf(text: string): Record<string, unknown> {
  const value = parseJson(text);
  if (!isRecord(value)) throw new AutoloopError("usage", "not a JSON object");
  return value;
}

/** JSON, a form or plain text, as data. */
export function dataOf(request: Request): unknown {
  const text = textOf(request);
  if (text.trim() === "") return {};
  const type = mediaType(request.headers);
  if (/[/+]json$/.test(type)) return parseJson(text);

  // `curl -d` labels JSON as a form, and `fetch` labels it as text.
  if (/^\s*[[{]/.test(text)) {
    try {
      return parseJson(text);
    } catch (error) {
      if (isForm(request)) throw error;
    }
  }
  return isForm(request) ? fieldsOf(text) : text;
}

/** A field that is given twice becomes a list. */
function fieldsOf(text: string): Record<string, string | string[]> {
  const fields = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(text)) {
    const values = fields.get(name) ?? [];
    values.push(value);
    fields.set(name, values);
  }
  return Object.fromEntries([...fields].map(([name, values]) => [name, values.length > 1 ? values : values.join("")]));
}

export function mediaType(headers: Request["headers"]): string {
  return (headers["content-type"] ?? "").replace(/;.*/, "").trim().toLowerCase();
}
