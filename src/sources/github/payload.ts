import { valuesAt } from "../../core/rules/filter.js";
import { words } from "../../text/phrases.js";
import { textAt } from "../fields.js";
import { readActivity, readComment } from "../forges/activity.js";
import type { Fields } from "../forges/repository-reader.js";
import type { SourceEvent } from "../source.js";

const SUBJECT_STATES = new Map<string, SourceEvent["subjectState"]>([
  ["closed", "closed"],
  ["deleted", "closed"],
  ["transferred", "closed"],
  ["reopened", "reopened"],
]);

const wordSet = (list: string) => new Set<unknown>(words(list));

export const MEMBER_ASSOCIATIONS = wordSet("OWNER MEMBER COLLABORATOR");

/** The events that only the repository, its automation or someone with write access can cause. */
const REPOSITORY_EVENTS = wordSet(`
  branch_protection_configuration branch_protection_rule check_run check_suite code_scanning_alert create delete
  dependabot_alert deploy_key deployment deployment_protection_rule deployment_review deployment_status label member
  merge_group meta milestone package page_build ping public push registry_package release repository
  repository_dispatch repository_import repository_ruleset repository_vulnerability_alert secret_scanning_alert
  security_and_analysis status team_add workflow_dispatch workflow_job workflow_run`);

/** The actions that need a role in the repository, when they are done to somebody else's item. */
const PRIVILEGED_ACTIONS = wordSet(`
  assigned unassigned labeled unlabeled milestoned demilestoned locked unlocked pinned unpinned transferred closed
  reopened edited deleted dismissed converted_to_draft ready_for_review review_requested review_request_removed
  auto_merge_enabled auto_merge_disabled enqueued dequeued category_changed typed untyped`);

/** Turns a webhook's payload into an event. Polling rebuilds the same payloads, so that one rule serves both. */
export function eventFromPayload(name: string, key: string, data: Fields): SourceEvent {
  const action = textAt(data, "action");
  const repository = textAt(data, "repository.full_name");
  const number =
    textAt(data, "issue.number") ?? textAt(data, "pull_request.number") ?? textAt(data, "discussion.number");
  const isAboutSubject = ["issues", "pull_request", "discussion"].includes(name);
  return {
    type: action === undefined ? name : `${name}.${action}`,
    key,
    subject: repository && number && `${repository}#${number}`,
    actor: textAt(data, "sender.login"),
    standing: standingFromPayload(name, data),
    subjectState: isAboutSubject ? SUBJECT_STATES.get(action ?? "") : undefined,
    quiet: name === "ping",
    activity: readActivity(name, data),
    comment: readComment(name, data),
    data,
  };
}

/** Judges a sender's standing from the payload alone. In doubt, the sender is a stranger. */
function standingFromPayload(name: string, payload: Record<string, unknown>): SourceEvent["standing"] {
  const at = (path: string) => valuesAt(payload, path)[0];
  const isOwnBranch = (head: string) => at(`${head}.full_name`) === at("repository.full_name");

  if (REPOSITORY_EVENTS.has(name)) {
    // Anyone can set off a workflow with a pull request from a fork, and then chooses its branch name and title.
    const head = "workflow_run.head_repository";
    return at(`${head}.fork`) === true && !isOwnBranch(head) ? "stranger" : "member";
  }

  const sender = at("sender.login");
  if (typeof sender !== "string") return "stranger";
  if (at("sender.type") === "Bot" || sender.endsWith("[bot]")) return "bot";
  if (sender === at("repository.owner.login")) return "member";

  // `author_association` describes an item's author, who need not be the sender.
  const items = ["comment", "review", "pull_request", "issue", "discussion"].filter((item) => at(item));
  const isSenders = (item: string) => valuesAt(payload[item], "user.login")[0] === sender;
  const isMembers = (item: string) => MEMBER_ASSOCIATIONS.has(valuesAt(payload[item], "author_association")[0]);
  if (items.filter(isSenders).some(isMembers)) return "member";
  if (at("action") === "synchronize" && isOwnBranch("pull_request.head.repo")) return "member";

  // An issue template labels an issue in its author's name, so acting on one's own item proves nothing.
  const actsOnOthers = items.length > 0 && !items.some(isSenders);
  return actsOnOthers && PRIVILEGED_ACTIONS.has(at("action")) ? "member" : "stranger";
}

/** Whether only the repository can cause this event. The rights of whoever set it off then do not matter. */
export function isRepositoryEvent(type: string): boolean {
  return REPOSITORY_EVENTS.has(type.split(".")[0]);
}
