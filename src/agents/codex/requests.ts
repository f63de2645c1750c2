// Reads Codex's requests and messages as calls for the gate, or as questions for a person.
import { resolve } from "node:path";
import * as z from "zod";
import { MAX_OPTIONS, type Question } from "../../core/rounds/results.js";
import type { ToolCall } from "../../gate/gate.js";
import { withoutShell } from "../../gate/shell/plain.js";
import { ownValue } from "../json.js";
import type { REQUESTS } from "./protocol.js";

const MAX_TITLE_LENGTH = 200;

/** Matches a question mark that ends a sentence, also before closing bold or quotes, but not one inside a URL. */
const QUESTION_MARK = /\?[*_`"')]{0,4}(\s|$)|？/;

const change = z.object({ path: z.string(), kind: z.object({ type: z.string(), move_path: z.string().nullish() }) });

export const threadItem = z.object({
  type: z.string(),
  id: z.string(),
  text: z.string().optional(),
  /** For a `userMessage`: the id that autoloop sent it with. */
  clientId: z.string().nullish(),
  changes: z.array(change).optional(),
  server: z.unknown().optional(),
  tool: z.unknown().optional(),
  /** Is "async" for a message that the model sent through a tool in mid-turn, and not as its final message. */
  delivery: z.string().nullish(),
  questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).nullish() })).nullish(),
});

export type ThreadItem = z.output<typeof threadItem>;

const commandRequest = z.object({
  kind: z.literal("command").optional(),
  command: z.string(),
  cwd: z.string().nullish(),
});

const toolRequest = z.object({
  serverName: z.string(),
  _meta: z.object({
    codex_approval_kind: z.literal("mcp_tool_call"),
    tool_name: z.string(),
    tool_params: z.unknown().optional(),
  }),
});

const serversQuestion = z.object({
  serverName: z.string(),
  message: z.string(),
  url: z.string().optional(),
  _meta: z.object({ codex_approval_kind: z.undefined().optional() }).nullish(),
});

const option = z.object({ label: z.string(), description: z.string() });
const inputRequest = z.object({
  questions: z.array(z.object({ question: z.string(), options: z.array(option).nullish() })).min(1),
});

type ParsedRequest = { call: ToolCall } | { questions: Question[] };
type Method = (typeof REQUESTS)["judged" | "asked" | "judgedOrAsked"][number];
type RequestParser = (
  params: unknown,
  cwd: string,
  running: ReadonlyMap<string, ThreadItem>,
) => ParsedRequest | undefined;

const READERS: Record<Method, RequestParser> = {
  "item/commandExecution/requestApproval"(params, cwd) {
    const request = commandRequest.safeParse(params).data;
    return request && { call: { kind: "shell", command: withoutShell(request.command), cwd: request.cwd ?? cwd } };
  },

  // The request has only the item's id. The changed paths came earlier, in that item's `item/started`.
  "item/fileChange/requestApproval"(params, cwd, running) {
    const changes = running.get(z.object({ itemId: z.string() }).safeParse(params).data?.itemId ?? "")?.changes;
    if (!changes) return undefined;
    const full = (path: string) => resolve(cwd, path);
    const paths = changes.flatMap(({ path, kind }) => [path, ...(kind.move_path ? [kind.move_path] : [])]).map(full);
    const deleted = changes.flatMap(({ path, kind }) => (kind.type === "delete" ? full(path) : []));
    return { call: { kind: "write", name: "apply_patch", paths, deleted } };
  },

  "item/tool/requestUserInput"(params) {
    const questions = inputRequest.safeParse(params).data?.questions.map(({ question, options }) => {
      const labels = options?.map(({ label }) => label);
      const notes = options?.map(({ label, description }) => `${label}: ${description}`);
      return toQuestion(question, labels, notes);
    });
    return questions && { questions };
  },

  "mcpServer/elicitation/request"(params) {
    const { serverName, _meta: tool } = toolRequest.safeParse(params).data ?? {};
    if (tool) return { call: { kind: "tool", name: `mcp__${serverName}__${tool.tool_name}`, input: tool.tool_params } };
    const asked = serversQuestion.safeParse(params).data;
    const details = asked?.url === undefined ? [] : [asked.url];
    return asked && { questions: [toQuestion(`The server ${asked.serverName} asks: ${asked.message}`, [], details)] };
  },
};

/** Parses a request, or returns `undefined` if it is unexpected or unreadable. `running` has the unfinished items. */
export function readRequest(method: string, ...rest: Parameters<RequestParser>): ParsedRequest | undefined {
  return ownValue(READERS, method)?.(...rest);
}

/** Returns the questions in a mid-turn message. Plain text may also be news, so it counts only with a question mark. */
export function questionsIn({ questions, text = "" }: ThreadItem): Question[] {
  if (questions?.length) return questions.map(({ title, options }) => toQuestion(title, options));
  return QUESTION_MARK.test(text) ? [toQuestion(text)] : [];
}

function toQuestion(words: string, options?: string[] | null, details: string[] = []): Question {
  // A long title moves to the text instead of being cut, because half of a secret would not be masked.
  const fits = words.trim() !== "" && words.length <= MAX_TITLE_LENGTH && !words.includes("\n");
  const text = [...(fits ? [] : [words]), ...details].join("\n") || undefined;
  const title = fits ? words : "Codex has a question";
  return { title, text, options: (options ?? []).filter(Boolean).slice(0, MAX_OPTIONS) };
}
