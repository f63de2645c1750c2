import * as z from "zod";
import type { Question } from "../../core/rounds/results.js";
import type { ToolCall } from "../../gate/gate.js";
import { asText } from "../../text/json.js";
import type { AgentRound } from "../agent.js";
import { objectAt } from "../json.js";
import { toCall, TOOLS } from "./tools.js";

const hookInput = z.object({
  cwd: z.string(),
  tool_name: z.string(),
  tool_input: z.record(z.string(), z.unknown()),
  tool_use_id: z.string(),
});

const askInput = z.object({
  questions: z
    .array(
      z.object({
        question: z.string().min(1),
        multiSelect: z.boolean().optional(),
        options: z.array(z.object({ label: z.string(), description: z.string().optional() })).default([]),
      }),
    )
    .min(1),
});

/** The hook's answer to Claude, and the call if the gate lets it run. */
interface HookRuling {
  output: object;
  allowed?: ToolCall;
}

/** Answers Claude's PreToolUse hook by asking the gate. After a question or a held call, no later call runs. */
export class ToolHook {
  questions?: Question[];
  isOver = false;
  /** The ids of the calls that the hook has let run. */
  readonly allowedIds = new Set<unknown>();

  constructor(private readonly round: AgentRound) {}

  answer(input: unknown): HookRuling {
    if (this.isOver) {
      this.round.recorder.refuse(asText(objectAt(input).tool_use_id) ?? "", "The round had ended");
      return this.end("The round has ended. Do this again when you are resumed.");
    }
    try {
      return this.judge(hookInput.parse(input));
    } catch {
      return { output: decision("deny", "This call could not be read, so it was not run.") };
    }
  }

  private judge({ cwd, tool_name: name, tool_input: input, tool_use_id: id }: z.output<typeof hookInput>): HookRuling {
    if (TOOLS.reply.includes(name)) return this.allow(id);
    if (TOOLS.question.includes(name)) {
      this.questions = askInput.parse(input).questions.map(toQuestion);
      return this.end("Your question was passed on to a person. You will be resumed with the answer.");
    }
    this.round.recorder.announce(id, name, input);
    const call = toCall(name, input, cwd);
    if ("refusal" in call) {
      this.round.recorder.refuse(id, call.refusal);
      return refuse(call.refusal);
    }
    const judged = this.round.judge(call, call.kind === "shell" ? asText(input.description) : undefined, id);
    if (judged.ruling === "refused") return refuse(judged.reason);
    if (judged.ruling === "run") return this.allow(id, call);
    return this.end("This needs approval, and has not run. You will be resumed with the decision.");
  }

  private allow(id: string, call?: ToolCall): HookRuling {
    this.allowedIds.add(id);
    return { output: decision("allow"), allowed: call };
  }

  private end(reason: string): HookRuling {
    this.isOver = true;
    return { output: { ...decision("deny", reason), continue: false, stopReason: reason } };
  }
}

function toQuestion({ question, multiSelect, options }: z.output<typeof askInput>["questions"][number]): Question {
  const notes = options.flatMap(({ label, description }) => (description ? `${label}: ${description}` : []));
  if (multiSelect) notes.push("To choose several, name them in a written answer.");
  return { title: question, text: notes.join("\n") || undefined, options: options.map(({ label }) => label) };
}

function refuse(reason: string): HookRuling {
  return { output: decision("deny", `autoloop refused this. ${reason}.`) };
}

export function decision(permissionDecision: "allow" | "ask" | "deny", permissionDecisionReason?: string) {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}
