import { createHash, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { valuesAt } from "../core/matching.js";
import { asText } from "../text/json.js";
import { text } from "../text/schema.js";
import { dataOf } from "./body.js";
import { defineSource } from "./source.js";

const map = z.strictObject({ type: text, subject: text, key: text, actor: text }).partial();

/** Any sender that can add a bearer token. */
export const webhook = defineSource({
  settings: z.object({
    token: z.string().min(1),
    map: map.optional().describe("Dotted paths in the body that give the event's fields"),
  }),
  secretKeys: ["token"],
  open: ({ token, map: paths = {} }) => ({
    hook: {
      refuse({ authorization = "" }) {
        const given = /^Bearer +(.+)$/i.exec(authorization)?.[1];
        if (given === undefined) return "The request has no token. Send the header `Authorization: Bearer TOKEN`.";
        // Node reads header bytes as Latin-1.
        const same = timingSafeEqual(digest(Buffer.from(given, "latin1")), digest(Buffer.from(token)));
        return same ? undefined : "The token is not this source's.";
      },
      read(request) {
        const data = dataOf(request);
        const at = (path?: string) => (path === undefined ? undefined : asText(valuesAt(data, path.split("."))[0]));
        const headerKey = asText(request.headers["idempotency-key"]) ?? asText(request.headers["webhook-id"]);
        return [
          {
            type: at(paths.type ?? "type") ?? "webhook",
            subject: at(paths.subject ?? "subject"),
            key: at(paths.key) ?? headerKey,
            actor: at(paths.actor),
            data,
          },
        ];
      },
    },
  }),
});

/** Equal lengths for the comparison, so that its time tells nothing. */
function digest(bytes: Buffer): Buffer {
  return createHash("sha256").update(bytes).digest();
}
