import { fieldReader } from "../fields.js";
import { ForgeClient } from "../forges/client.js";
import { createMemberLookup, lookupError, type Get } from "../forges/members.js";

export const GITLAB_COM = "https://gitlab.com";
const NEEDS = "can see the project, with the scope read_api";
const DEVELOPER = 30;

/** Whether a user name is that of an access token, a service account or one of GitLab's own bots. */
export function isGitlabBot(username = ""): boolean {
  return /^((project|group)_\d+_bot|service_account_|(support|alert)-bot$)/.test(username);
}

/** Creates a cached look-up of a user's standing, by the project's id or path and the user's id. */
export function gitlabStandingLookup(apiUrl: string | undefined, token: string) {
  return createMemberLookup(new ForgeClient(token, apiUrl ?? `${GITLAB_COM}/api/v4`, "the forge"), NEEDS, mayWrite);
}

async function mayWrite(get: Get, project: string, user: string): Promise<boolean> {
  // `all` includes those who are members through a group.
  const { status, data } = await get(["projects", project, "members", "all", user], [404]);
  const { at } = fieldReader(data);
  // GitLab answers 404 for a stranger, but also for an unknown route and for a project that the token cannot see.
  if (status === 404 && /project/i.test(at("message") ?? "project")) throw lookupError(status, NEEDS);
  const isActive = [at("state"), at("membership_state")].every((state = "active") => state === "active");
  return isActive && Number(at("access_level")) >= DEVELOPER;
}
