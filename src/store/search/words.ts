// Turns text into the words of the search index, and what a person types into a query of SQLite's FTS5.
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";

/** A symbol such as an emoji, or a character of a script that has no spaces between words. Each counts as a word. */
const LONE_CHARACTER =
  /[\p{So}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/gu;
const WORD = /[\p{L}\p{N}\p{M}\p{So}]+/gu;
/** Accents, and the mark that asks for an emoji's coloured form. */
const IGNORED_MARKS = /[\u0300-\u036f]|\ufe0f/g;
/** A number, an id or one character. Only an equal word matches it, so that `t7` does not find `t70`. */
const EXACT_WORD = /(^| )([a-z]?\d+|\S)$/u;
/** A phrase in straight or curly quotes, or else a run of characters up to a space. */
const TERM = /["“”„]([^"“”„]*)["“”„]|[^\s"“”„]+/g;

/** Returns a text's words in lower case, without accents or punctuation, and with one space between them. */
export function wordsOf(text: string): string {
  const plain = text.normalize("NFKD").replaceAll(IGNORED_MARKS, "").normalize("NFC").toLowerCase();
  return plain.replaceAll(LONE_CHARACTER, " $& ").match(WORD)?.join(" ") ?? "";
}

/** Returns the word that marks the entries whose `name` has this value. Nothing that a person types can match it. */
export function tagOf(name: string, value: string): string {
  return `_${name}_${Buffer.from(value).toString("hex")}`;
}

/**
 * Returns the FTS5 query for what a person typed. A term such as `src/app.ts` becomes a phrase of its words. `AND` and
 * `OR` between two terms are the only operators: a `-` excludes nothing, because people search for `rm -rf`.
 */
export function parseQuery(typed: string): string {
  const terms = [...typed.matchAll(TERM)].flatMap(([term, phrase]) => {
    const words = wordsOf(term);
    return words ? { term, match: `"${words}"${phrase !== undefined || EXACT_WORD.test(words) ? "" : "*"}` } : [];
  });
  if (terms.length === 0)
    throw new AutoloopError("usage", `${quoted(typed)} has no word to search for. Type a letter or a digit.`);
  const parts: string[] = [];
  for (const [index, { term, match }] of terms.entries()) {
    const isBetweenTerms = parts.at(-1)?.startsWith('"') && index < terms.length - 1;
    parts.push(isBetweenTerms && (term === "AND" || term === "OR") ? term : match);
  }
  return parts.join(" ");
}
