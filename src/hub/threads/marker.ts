import { withoutQuotes } from "../../core/rules/text-tests.js";
import type { Post } from "../../core/threads/types.js";
import type { Deps } from "../engine/capabilities.js";
import { Signer } from "../machine/signer.js";

const MARKER_START = "<!-- autoloop thread ";

/**
 * An HTML comment, invisible on a forge, by which a post's comment is found again after a crash or a restore. A
 * question's marker covers its card's time, because a restored log may give the card's id to another question.
 */
export function postMarker({ home, store }: Deps<"home" | "store">, { id, content }: Post): string {
  const openedAt = "card" in content ? store.state.get("cards", content.card).openedAt : 0;
  return `${MARKER_START}${new Signer(home).sign("post", id, openedAt)} -->`;
}

/**
 * Whether a comment is a status or a question that autoloop has posted. The signature is not checked, so that two homes
 * do not answer each other. Whoever copies a marker only has their own comment ignored.
 */
export function isThreadPost(text: string): boolean {
  return text.includes(MARKER_START) && withoutQuotes(text).includes(MARKER_START);
}
