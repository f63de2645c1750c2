import * as z from "zod/mini";
import { AutoloopError } from "../../../text/errors.js";
import { formatCount } from "../../../text/phrases.js";
import { sayView } from "../../../views/messages.js";
import { isInsideRound } from "../../machine/inside-round.js";
import { defineCommand } from "../definition.js";
import { actor, boundedText, id, MAX_TEXT_LENGTH, messageText } from "../fields.js";
import { parseId } from "../ids.js";

const MAX_COMMENTS = 100;
/** The most characters in a whole message, with its comments and all that it quotes. */
const MAX_MESSAGE_LENGTH = 300_000;

const COMMENTS =
  `must be a list of at most ${MAX_COMMENTS} objects, each with a text and a path, ` +
  'and perhaps a line from 1, a side ("old" or "new") and a quote';

const filled = z.string(COMMENTS).check(z.regex(/\S/, COMMENTS));

const comment = z.strictObject(
  {
    text: filled,
    path: filled,
    line: z.optional(z.int(COMMENTS).check(z.positive(COMMENTS))),
    side: z.optional(z.enum(["old", "new"], COMMENTS)),
    quote: z.optional(z.string(COMMENTS)),
  },
  COMMENTS,
);

export const say = defineCommand({
  name: "say",
  noun: "A message",
  input: {
    task: id,
    text: z.optional(messageText),
    quote: z.optional(boundedText(0, MAX_TEXT_LENGTH)),
    comments: z.optional(z.array(comment, COMMENTS).check(z.maxLength(MAX_COMMENTS, COMMENTS))),
    by: actor,
  },
  access: { role: "member", library: true, api: { path: "/api/tasks/:task/say", body: ["text", "quote", "comments"] } },
  handle({ deps, commit, mask, by }, input) {
    // A program that an agent starts may use the library, and its words must not pass for the person's.
    if (isInsideRound(deps.home))
      throw new AutoloopError("refused", "An agent may not send a message from inside its round.");
    const task = parseId("t", input.task);
    const content = {
      text: input.text?.trim() ? input.text : undefined,
      quote: input.quote || undefined,
      comments: input.comments?.length ? input.comments : undefined,
    };
    if (!content.text && !content.comments)
      throw new AutoloopError("usage", `The message is empty. Write what ${task} should do.`);
    if (JSON.stringify(content).length > MAX_MESSAGE_LENGTH) {
      const limit = formatCount(MAX_MESSAGE_LENGTH);
      throw new AutoloopError("usage", `The message has over ${limit} characters, with its quotes. Send it in parts.`);
    }
    return commit({ type: "send-message", task, by, ...mask(content) }, (facts) => sayView(deps, task, facts));
  },
});
