import * as z from "zod";
import type { ProposedTodo } from "../core/goals/rows.js";
import { MAX_HOSTS } from "../core/network/hosts.js";
import { MAX_OPTIONS, type Usage } from "../core/rounds/results.js";
import { askedHost } from "../network/schemas.js";
import { AutoloopError, messageOf } from "../text/errors.js";
import { findExceededLimit, isRecord, parseJson } from "../text/json.js";
import { duration, either, formatValidationError, text, validate, type ValidationError } from "../text/schema.js";
import type { AgentEnding } from "./agent.js";
import { MAX_AMOUNT } from "./endings.js";

export const MAX_REPLY_BYTES = 25_000_000;
/** The most JSON values that a reply may hold, not counting the data of its events. */
const MAX_VALUES = 50_000;

const amount = z.number().min(0).max(MAX_AMOUNT);
const name = either([text.max(1000), z.number()], "text of at most 1000 characters").transform(String);

/** The todos that an agent proposes for a goal. `mine` marks a todo for the person, as `--mine` does. */
export const proposedTodos = z
  .array(
    z
      .strictObject({
        text: text.max(4000),
        key: name.optional(),
        after: z.array(name).max(100).optional(),
        priority: z.int().optional(),
        verify: text.max(2000).optional(),
        mine: z.boolean().optional(),
        options: z.array(name).max(MAX_OPTIONS).optional(),
      })
      .transform(({ mine, options, ...todo }): ProposedTodo =>
        mine ? { ...todo, verify: undefined, mine: { options: options ?? ["Done"] } } : todo,
      ),
  )
  .max(100);

export const replySchema = z
  .strictObject({
    outcome: z.enum(["done", "nothing", "failed"]),
    summary: z.string(),
    ask: z.strictObject({
      title: text,
      text: z.string().optional(),
      options: z.array(name).max(MAX_OPTIONS).default([]),
      hosts: z.array(askedHost).max(MAX_HOSTS).optional(),
    }),
    action: z.strictObject({ command: text, why: z.string().optional() }),
    later: z.strictObject({ after: duration, note: z.string().optional() }),
    notice: z.strictObject({ title: text, text: z.string().optional(), key: name.optional() }),
    events: z
      .array(
        z.strictObject({
          type: text.max(200),
          key: name.optional(),
          subject: name.optional(),
          data: z.unknown().optional(),
        }),
      )
      .max(1000),
    todos: proposedTodos,
    lesson: z.string(),
    objections: z.array(text).max(100),
    usage: z.strictObject({ tokens: amount, usd: amount }).partial(),
  })
  .partial();

export type AgentReply = z.input<typeof replySchema>;

type ParsedReply = AgentEnding & { usage?: Usage };

/** Validates a reply and converts it to a round's ending. `outcome` is the default for a reply that names none. */
export function readReply(input: unknown, outcome: "done" | "failed" = "done"): ParsedReply {
  const excess = findExceededLimit(input, MAX_VALUES, "data");
  if (excess) return malformed(`it is ${excess}`);
  const { value, errors } = validate(replySchema, withoutNulls(input));
  if (errors) return malformed(listErrors(errors));
  const { ask, action, later, usage, ...rest } = value;
  if ([ask, action, later].filter(Boolean).length > 1)
    return malformed('it may have only one of "ask", "action" and "later"');
  const reply = {
    ...rest,
    outcome: rest.outcome ?? outcome,
    questions: ask && [ask],
    request: action,
    later: later && { afterMs: later.after, note: later.note },
  };
  return { kind: "replied", reply, usage };
}

export function readTodos(input: unknown): ProposedTodo[] {
  const excess = findExceededLimit(input, MAX_VALUES);
  if (excess) throw new AutoloopError("usage", `The todos are ${excess}.`);
  const { value, errors } = validate(proposedTodos.min(1), withoutNulls(input));
  if (errors) throw new AutoloopError("usage", `The todos are not valid: ${listErrors(errors)}.`);
  return value;
}

export function readReplyText(json: string, outcome?: "done" | "failed"): ParsedReply {
  try {
    return readReply(parseJson(json), outcome);
  } catch (error) {
    return malformed(`it is ${messageOf(error)}`);
  }
}

/** Reads the reply in a model's last message. Only a block labelled `fence` counts, so a quote cannot pose as it. */
export function readMessage(message: string, fence: string): AgentEnding {
  // The pattern starts only at the first of several backticks, to avoid quadratic time.
  const openingFence = new RegExp(`((?<!\`)\`{3,}|(?<!~)~{3,})[ \\t]*${fence}\\b`, "g");
  const opening = [...message.matchAll(openingFence)].at(-1);
  if (!opening) {
    // Prose that ends in a question would be marked done, and nobody would see it.
    if (/[?？]\s*$/.test(message)) return malformed('it ends with a question in prose. Put a question in "ask"');
    return { kind: "replied", reply: { outcome: "done", summary: message.trim() || undefined } };
  }
  // A JSON string has no line breaks, so a fence at the start of a line is never inside one.
  const [block = ""] = message.slice(opening.index + opening[0].length).split(/\n[ \t]*(?:```|~~~)|(?:```|~~~)\s*$/);
  const { usage: _claimed, ...ending } = readReplyText(block);
  if (ending.kind !== "replied") return ending;
  const summary = ending.reply.summary ?? (message.slice(0, opening.index).trim() || undefined);
  return { kind: "replied", reply: { ...ending.reply, summary } };
}

/** Returns the part of a message that comes before its reply block. */
export function textBeforeReply(message: string, fence: string): string {
  return message.split(new RegExp(`(?<!\`)\`*${fence}`), 1)[0] ?? "";
}

function listErrors(errors: ValidationError[]): string {
  return errors.slice(0, 10).map(formatValidationError).join("; ");
}

export function malformed(problem: string): AgentEnding {
  return { kind: "malformed", error: `The reply is not valid: ${problem}` };
}

/** Drops null fields, except in event data. Models, and scripts with a `None`, write null for what they leave out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const given = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(given.map(([key, inner]) => [key, key === "data" ? inner : withoutNulls(inner)]));
}
