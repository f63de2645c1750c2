import { isRecord } from "../../text/json.js";
import { textAt } from "../fields.js";
import { itemAfter, wholeLabel } from "../forges/item-history.js";
import type { RepositoryReader } from "../forges/repository-reader.js";
import type { ItemChange } from "./feeds.js";
import type { ListEntry } from "./lists.js";

/** The user that GitHub shows in place of a deleted account. */
const GHOST = { login: "ghost", type: "User" };

/**
 * Rebuilds the payload that a webhook would have sent for a change, if any. `later` has the item's changes since then,
 * newest first.
 */
export async function rebuildPayload(itemChange: ItemChange, later: ListEntry[], repository: RepositoryReader) {
  const { name, action, number, sender, details, edited } = itemChange;
  const isPull = name.startsWith("pull_request");
  const now = await repository.item(isPull ? "pulls" : "issues", number);
  if (!now) return undefined;

  const changes = later.map(({ at, fields }) => ({
    event: fields.event,
    label: fields.label,
    at,
    by: textAt(fields, "actor.login"),
  }));
  const item = { ...itemAfter(action, now, changes), ...edited };
  if (action === "synchronize" && item.state === "closed") return undefined;
  if (action === "synchronize" && isRecord(item.head)) item.head = { ...item.head, sha: details?.after };
  return {
    action,
    ...(name === "pull_request" && { number: now.number }),
    [isPull ? "pull_request" : "issue"]: item,
    ...details,
    ...(details?.label !== undefined && { label: wholeLabel(now, details.label) }),
    repository: await repository.details(),
    sender: isRecord(sender) ? sender : GHOST,
  };
}
