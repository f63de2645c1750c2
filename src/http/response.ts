import type { IncomingMessage, ServerResponse } from "node:http";

export type HttpResponse = { status: number; headers?: Record<string, string> } & (
  | { body: unknown }
  | { type: string; text: string }
  | { type: string; bytes: Buffer }
  /** `stream` takes the response over, and must end it. */
  | { type: string; stream(response: ServerResponse): void }
);

export function errorResponse(status: number, error: string): HttpResponse {
  return { status, body: { error } };
}

export function send(request: IncomingMessage, response: ServerResponse, answer: HttpResponse): void {
  const { status, headers } = answer;
  const common = {
    "content-type":
      "bytes" in answer ? answer.type : "type" in answer ? `${answer.type}; charset=utf-8` : "application/json",
    "x-content-type-options": "nosniff",
    ...(status === 503 && { "retry-after": "10" }),
    ...headers,
  };
  if ("stream" in answer) answer.stream(response.writeHead(status, common));
  else {
    const content =
      "bytes" in answer ? answer.bytes : "text" in answer ? answer.text : `${JSON.stringify(answer.body)}\n`;
    response.writeHead(status, Object.assign(common, { "content-length": Buffer.byteLength(content) })).end(content);
  }
  // The rest of the request is read and discarded, because a client that is cut off while writing never reads the response.
  request.resume();
}
