import type { DeliverSettings } from "../core/rules/rule.js";
import type { Forge } from "./api.js";
import { giteaForge } from "./gitea/gitea.js";
import { gitHubForge } from "./github/github.js";
import { gitLabForge } from "./gitlab/gitlab.js";

export function createForge(
  { forge, apiUrl }: Pick<DeliverSettings, "forge" | "apiUrl">,
  repo: string,
  token: string,
): Forge {
  return { github: gitHubForge, gitea: giteaForge, gitlab: gitLabForge }[forge](repo, token, apiUrl);
}
