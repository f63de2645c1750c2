import { alertmanager } from "./alertmanager.js";
import { gitea } from "./gitea.js";
import { gitlab } from "./gitlab.js";
import { grafana } from "./grafana.js";
import { pagerduty } from "./pagerduty.js";
import { sentry } from "./sentry.js";
import { github } from "./github/github.js";
import type { SourceKind } from "./source.js";
import { watch } from "./watch.js";
import { webhook } from "./webhook.js";

export const SOURCE_KINDS = new Map<string, SourceKind>([
  ["github", github],
  ["gitlab", gitlab],
  ["gitea", gitea],
  ["forgejo", gitea],
  ["alertmanager", alertmanager],
  ["grafana", grafana],
  ["sentry", sentry],
  ["pagerduty", pagerduty],
  ["watch", watch],
  ["webhook", webhook],
]);
