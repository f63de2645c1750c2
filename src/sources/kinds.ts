import { github } from "./github.js";
import type { SourceKind } from "./source.js";
import { webhook } from "./webhook.js";

export const SOURCE_KINDS = new Map<string, SourceKind>([
  ["github", github],
  ["webhook", webhook],
]);
