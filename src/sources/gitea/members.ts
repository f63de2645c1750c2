import { valuesAt } from "../../core/rules/filter.js";
import { isRecord } from "../../text/json.js";
import { fieldReader } from "../fields.js";
import { ForgeClient } from "../forges/client.js";
import { createMemberLookup, type Get } from "../forges/members.js";
import { timeAt } from "../forges/repository-reader.js";
import { ServiceError, type SourceAdapter, type SourceEvent } from "../source.js";

const NEEDS = "may read the repository, with the scopes read:repository, read:organization and read:user";
const WRITING = ["write", "admin", "owner"];
const MAX_TEAMS = 50;

/** The events that only the repository, its automation or someone with write access can cause. */
const REPOSITORY_EVENTS = ["create", "delete", "package", "push", "release", "repository", "status"];
/** The workflow triggers that a stranger cannot cause. Others include a stranger's pull request or comment. */
const REPOSITORY_TRIGGERS = ["push", "release", "schedule", "workflow_dispatch"];

/** Judges a sender's standing from the payload alone. The payload has no rights, so most senders are strangers here. */
export function standingFromPayload(name: string, payload: unknown): SourceEvent["standing"] {
  const { at } = fieldReader(payload);
  if (REPOSITORY_EVENTS.includes(name) || REPOSITORY_TRIGGERS.includes(at("workflow_run.event") ?? "")) return "member";
  // The forge's own users, such as the one that workflows act as, have negative ids.
  return Number(at("sender.id")) < 0 ? "bot" : "stranger";
}

/** Gitea shows only an admin whether this person may write or may only read. */
export class UntoldStanding extends ServiceError {
  constructor() {
    const fix = `Add the token's user to each team that may write, or use a repository admin's "token"`;
    super(`the forge does not show this token whether a team's member may write. ${fix}`, {
      isLasting: true,
      isAboutOneSender: true,
    });
  }
}

/** Creates a cached look-up of a login's standing, by the repository's owner and name. */
export function giteaStandingLookup(apiUrl: string, token: string) {
  return createMemberLookup(new ForgeClient(token, apiUrl, "the forge"), NEEDS, mayWrite);
}

export function giteaMemberLookup(apiUrl: string, token: string): SourceAdapter["lookUpStanding"] {
  const [lookUp, lookUpEditors] = [giteaStandingLookup(apiUrl, token), giteaEditorLookup(apiUrl, token)];
  return async ({ standing, actor, data }) => {
    const [owner, name] = fieldReader(data).at("repository.full_name")?.split("/") ?? [];
    if (standing !== "stranger" || !owner || !name || !actor) return standing;
    const own = await lookUp(owner, name, actor);
    return own === "member" && hasUnknownEditor(data) ? lookUpEditors(owner, name) : own;
  };
}

/**
 * Creates a cached look-up of the lowest standing among those who may edit other people's texts. Gitea's API does not
 * say who made an edit, and a team may be allowed to write to issues or pull requests but not to the code.
 */
export function giteaEditorLookup(apiUrl: string, token: string) {
  const areMembers = async (get: Get, owner: string, name: string) => {
    // A personal repository has no teams, and answers 405.
    const { status, data } = await get(["repos", owner, name, "teams"], [403, 405]);
    const isOfStrangers = (team: unknown) =>
      !isWriting(team, "units_map.repo.code") &&
      (isWriting(team, "units_map.repo.issues") || isWriting(team, "units_map.repo.pulls"));
    return Array.isArray(data) ? !data.some(isOfStrangers) : status === 405;
  };
  return createMemberLookup(new ForgeClient(token, apiUrl, "the forge"), NEEDS, areMembers);
}

export function isEdited(comment: unknown): boolean {
  return timeAt(comment, "updated_at") > timeAt(comment, "created_at");
}

/** Whether an event's text was edited by somebody who need not be its sender. Only a webhook's edit has the old text. */
function hasUnknownEditor(payload: unknown): boolean {
  const [change] = valuesAt(payload, "changes.body");
  return isRecord(change) ? !("from" in change) : valuesAt(payload, "comment").some(isEdited);
}

async function mayWrite(get: Get, owner: string, name: string, login: string): Promise<boolean> {
  const repository = ["repos", owner, name];
  const { status, data } = await get([...repository, "collaborators", login, "permission"], [403]);
  if (isWriting(data, "permission")) return true;
  const isAdmin = status !== 403;
  // Anyone may list who can be assigned: those who may write, and the members of teams that may only read.
  if (
    !isAdmin &&
    !fieldReader((await get([...repository, "assignees"])).data)
      .all("login")
      .includes(login)
  )
    return false;

  // Gitea reports a writer through a team as a reader. A personal repository has no teams, and answers 405.
  const { data: listed } = await get([...repository, "teams"], [405]);
  const teams: unknown[] = Array.isArray(listed) ? listed : [];
  const writing = teams.filter((team) => isWriting(team, "units_map.repo.code"));
  if (!isAdmin && writing.length === teams.length) return true;
  const ids = writing.slice(0, MAX_TEAMS).map((team) => fieldReader(team).at("id") ?? "");
  const hidden = isAdmin ? [404] : [403, 404];
  const memberships = await Promise.all(ids.map((id) => get(["teams", id, "members", login], hidden)));
  if (memberships.some((each) => each.status === 200)) return true;
  return !isAdmin && mayWriteOutsideTeams(get, owner, login);
}

/** Whether a person who can be assigned is the organisation's owner, or is in none of its teams and so a collaborator. */
async function mayWriteOutsideTeams(get: Get, organisation: string, login: string): Promise<true> {
  const { data } = await get(["users", login, "orgs", organisation, "permissions"], [403, 404]);
  if (valuesAt(data, "is_owner").includes(true)) return true;
  // Gitea redirects a token from outside the organisation to the list of public members, which proves nothing.
  if ((await get(["orgs", organisation, "members", login], [204, 303, 404])).status === 404) return true;
  throw new UntoldStanding();
}

function isWriting(reply: unknown, path: string): boolean {
  return WRITING.includes(fieldReader(reply).at(path) ?? "");
}
