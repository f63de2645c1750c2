// A template is written for GitHub. This file adapts it to the forge that its value `forge` names.
import { applyEdits, modify } from "jsonc-parser";
import { parseRemoteAddress, repositoryNameIn } from "../../git/addresses.js";
import type { Field, Template } from "./catalogue.js";

export const FORGE_NAMES = ["github", "gitea", "gitlab"];

/** What a forge changes in the fields `token` and `apiUrl`. */
const FIELD_CHANGES: Record<string, Record<string, Partial<Field>> | undefined> = {
  gitea: {
    apiUrl: { about: "Its API: https://HOST/api/v1", guess: "apiUrl", optional: false, unasked: false },
    token: {
      about: "A Gitea token",
      default: "env:GITEA_TOKEN",
      secret: {
        howToGet:
          "Make one under Settings, Applications.\nIt must write repository and issue, and read organization and user.",
      },
    },
  },
  gitlab: {
    apiUrl: { about: "Its API: https://HOST/api/v4", guess: "apiUrl", optional: false, unasked: false },
    token: {
      about: "A GitLab token",
      default: "env:GITLAB_TOKEN",
      secret: {
        howToGet: "Make one under Preferences, Access tokens.\nIt needs the scope api, and a role that may merge.",
      },
    },
  },
};

export function adaptToForge(template: Template, forge = "github"): Template {
  let { rules } = template;
  for (const [path, value] of Object.entries(template.forges[forge] ?? {})) {
    const keys = path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
    rules = applyEdits(rules, modify(rules, keys, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  const fields = template.fields.map((field) => ({ ...field, ...FIELD_CHANGES[forge]?.[field.key] }));
  return { ...template, rules, fields };
}

/** The forge at a remote's address, if its host's name tells. */
export function forgeAt(address: string): string | undefined {
  const host = parseRemoteAddress(address)?.host ?? "";
  if (/(^|\.)github\.com$/.test(host)) return "github";
  if (/(^|\.)gitlab\./.test(host)) return "gitlab";
  return /(^|\.)(gitea|forgejo)\.|^codeberg\.org$/.test(host) ? "gitea" : undefined;
}

/** Reads a Gitea's or GitLab's API address and repository off a remote, unless the remote is on another forge. */
export function locateOn(forge: string, address: string): { apiUrl?: string; repo?: string } {
  const remote = parseRemoteAddress(address);
  if (!remote || (forgeAt(address) ?? forge) !== forge) return {};
  // Gitea's names have two parts, so whatever comes before them is the path at which the server is installed.
  const root = forge === "gitea" && /^https?:/.test(address) ? remote.path.split("/").slice(0, -2) : [];
  // GitLab's own hosting has a second name for SSH.
  const origin = remote.origin.replace("//altssh.gitlab.com", "//gitlab.com");
  const apiUrl = [origin, ...root, "api", forge === "gitea" ? "v1" : "v4"].join("/");
  return { apiUrl, repo: repositoryNameIn(address, { forge }) };
}
