import type { TaskId } from "../core/ids.js";
import { createMask } from "../text/mask.js";
import { findConversation, type ConversationOptions, type ConversationPage } from "../views/conversation/page.js";
import type { ViewContext } from "../views/items.js";
import { redactTogether } from "../workspace/secret-scan.js";
import type { Deps } from "./engine/capabilities.js";
import { confidentialValues } from "./machine/confidential.js";
import { readSnapshot } from "./reads.js";

/**
 * Reads a page of a task's conversation. The runner has masked the secrets that it knew. This also masks those that the
 * rules have named since, and whatever looks like a secret, such as a key in a file that the agent printed.
 */
export async function readConversation(
  deps: ViewContext & Deps<"machine" | "assertOpen">,
  task: TaskId,
  options: ConversationOptions,
): Promise<ConversationPage | undefined> {
  const [page, secrets] = readSnapshot(
    deps,
    () => [findConversation(deps, task, options), confidentialValues(deps)] as const,
  );
  if (!page) return undefined;
  const { items, unfinished } = page;
  return { ...page, ...(await redactTogether(createMask(secrets)({ items, unfinished }))) };
}
