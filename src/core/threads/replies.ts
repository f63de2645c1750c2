import { cardDeciders } from "../cards/decide.js";
import type { Card } from "../cards/rows.js";
import { optionsOf } from "../cards/topics.js";
import { receiveEvent } from "../events/decide.js";
import type { EventInput } from "../events/rows.js";
import type { Decision } from "../handlers.js";
import type { EventId } from "../ids.js";
import { mayAnswer } from "../people/approvers.js";
import { nameInLog } from "../people/person.js";
import { withoutQuotes } from "../rules/text-tests.js";
import type { State } from "../state.js";
import type { ThreadCommand } from "./types.js";

/** Matches a comment that begins by naming the one card that it is for, as in `c12: the blue one`. */
const ADDRESSED = /^(c\d+):\s*(.*)$/is;

/** Records a new comment. If it answers questions in its thread, no rule takes it. */
export function* receiveComment(
  state: State,
  { event, comment, author }: ThreadCommand & { type: "receive-comment" },
  now: number,
): Decision {
  const { source, key, actor = "" } = event;
  if (key !== undefined && state.eventByKey(source, key)) return;
  const ownWords = withoutQuotes(comment.text).trim();
  const [, named, words = ownWords] = ADDRESSED.exec(ownWords) ?? [];
  const asked = words === "" || !isByMember(event) ? [] : questionsBefore(state, event, comment.id);
  const account = { service: source, id: actor, isLogin: true };
  const cards = asked.filter(
    (card) => (named?.toLowerCase() ?? card.id) === card.id && mayAnswer(state, card, { ...author, account }),
  );

  const id: EventId = `e${state.nextNumber("events")}`;
  yield* receiveEvent(state, cards.length > 0 ? { ...event, inThread: "answer" } : event);
  for (const card of cards) {
    // A bare "2" could be meant for any of several questions, so it picks an option only if it answers just one.
    const option = cards.length === 1 ? positionOf(card, words) : undefined;
    const answer = {
      by: nameInLog(author, account),
      option,
      text: option ? undefined : comment.text,
      event: id,
    };
    yield* cardDeciders["answer-card"](state, { type: "answer-card", card: card.id, ...answer }, now);
  }
}

/** The open questions that stood in the thread when a comment was written. Every forge numbers its comments in order. */
function questionsBefore(state: State, { source, subject = "" }: EventInput, comment: string): Card[] {
  return state
    .openQuestionsIn({ source, subject })
    .flatMap(({ ref, content }) => ("card" in content && Number(ref) < Number(comment) ? content.card : []))
    .map((card) => state.get("cards", card));
}

/** Whether a comment is by a member of the repository. A task's own comment may be made under a member's login. */
function isByMember({ actor, standing, echoOf }: EventInput): boolean {
  return standing === "member" && actor !== undefined && !echoOf;
}

/** The position of the option whose label, or else whose number, is all that the words say. */
function positionOf({ topic }: Card, words: string): number | undefined {
  const labels = optionsOf(topic).map((label) => label.toLowerCase());
  const byLabel = labels.indexOf(words.toLowerCase()) + 1;
  const byNumber = labels.findIndex((_, index) => String(index + 1) === words) + 1;
  // If the two differ, the words are passed on as they are.
  return byLabel && byNumber && byLabel !== byNumber ? undefined : byLabel || byNumber || undefined;
}
