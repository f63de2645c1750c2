import type { IncomingMessage } from "node:http";

export const LARGEST_BODY_BYTES = 25 * 1024 * 1024;

/** Over all requests at once, so that many senders of large bodies cannot fill the memory. */
const MOST_BUFFERED_BYTES = 10 * LARGEST_BODY_BYTES;

export class BodyRefused extends Error {
  constructor(
    readonly status: 400 | 413 | 503,
    message: string,
  ) {
    super(message);
  }
}

export class BodyReader {
  private bufferedBytes = 0;

  read(request: IncomingMessage, largestBytes = LARGEST_BODY_BYTES): Promise<Buffer> {
    const tooLarge = `The body is over ${largestBytes / 1024 / 1024} MB.`;
    const chunks: Buffer[] = [];
    let bytes = 0;
    return new Promise<Buffer>((resolve, reject) => {
      const refuse = (status: BodyRefused["status"], message: string) => {
        request.off("data", onData);
        reject(new BodyRefused(status, message));
      };
      const onData = (chunk: Buffer) => {
        bytes += chunk.length;
        this.bufferedBytes += chunk.length;
        chunks.push(chunk);
        if (bytes > largestBytes) refuse(413, tooLarge);
        else if (this.bufferedBytes > MOST_BUFFERED_BYTES) refuse(503, "Too many large bodies at once. Send it again.");
      };
      if (Number(request.headers["content-length"]) > largestBytes) return refuse(413, tooLarge);
      if (request.destroyed) return refuse(400, "The body was cut off.");
      request.on("data", onData);
      request.once("end", () => resolve(Buffer.concat(chunks)));
      request.once("error", () => refuse(400, "The body was cut off."));
    }).finally(() => (this.bufferedBytes -= bytes));
  }
}
