// Claude's interactive form has no control protocol. So its hooks are commands, which ask the runner over a socket.
import type { Server } from "node:net";
import { join } from "node:path";
import * as z from "zod";
import { onLines } from "../../system/lines.js";
import { listenAt } from "../../system/sockets.js";
import { attempt } from "../../text/errors.js";
import { asText, isRecord } from "../../text/json.js";
import { shellJoin } from "../../text/shell.js";
import { describeSpoken } from "../../wording/attachments.js";
import type { AgentRound } from "../agent.js";
import { decision } from "./tool-hook.js";
import { toCall, TOOLS } from "./tools.js";

/** Sends the hook's input to the runner, and prints the answer. It changes folder, as a socket's path must be short. */
const ASK_RUNNER = `
process.chdir(process.argv[1]);
const socket = require("net").connect("gate.sock", () =>
  socket.write(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8"))) + "\\n"));
process.exitCode = 1;
socket.once("data", () => (process.exitCode = 0)).pipe(process.stdout);`;

const PERSON_IS_HERE =
  "A person has typed this message in their terminal, and reads what you write. Answer it in plain words, and not " +
  "with a structured reply.";

const hookInput = z.object({
  hook_event_name: z.enum([
    "SessionStart",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "UserPromptSubmit",
    "Stop",
  ]),
  session_id: z.uuid(),
  cwd: z.string(),
  tool_name: z.string().default(""),
  tool_use_id: z.string().default(""),
  tool_input: z.record(z.string(), z.unknown()).default({}),
  tool_response: z.unknown().optional(),
  error: z.string().optional(),
  prompt: z.string().default(""),
  last_assistant_message: z.string().nullish(),
});

type HookInput = z.output<typeof hookInput>;

/** Puts an attached Claude's calls to the gate, and records the conversation. */
export class CommandHooks {
  /** The id of the session in which the person last spoke. */
  spokenIn?: string;
  /** Whether any hook has reached the runner, which proves that Claude runs them. */
  hasRun = false;

  constructor(private readonly round: AgentRound) {}

  get settings(): object {
    const command = `NODE_OPTIONS= ${shellJoin([process.execPath, "-e", ASK_RUNNER, this.round.roundFolder])}`;
    const hooks = hookInput.shape.hook_event_name.options.map((event) => {
      // Claude goes on after a hook that fails, unless its exit code is 2.
      const hook = { type: "command", command: event === "PreToolUse" ? `${command} || exit 2` : command };
      return [event, [{ hooks: [hook] }]] as const;
    });
    return { hooks: Object.fromEntries(hooks), disableAllHooks: false, disableSkillShellExecution: true };
  }

  /** Answers the hooks until the server is closed. Input that cannot be read gets no answer, so its hook fails. */
  listen(): Promise<Server> {
    return listenAt(join(this.round.roundFolder, "gate.sock"), (socket) =>
      onLines(socket, (line) => {
        socket.end(attempt(() => JSON.stringify(this.answer(hookInput.parse(JSON.parse(line))))) ?? "");
      }),
    );
  }

  private answer(input: HookInput): object {
    const { hook_event_name: hookEventName, tool_use_id: id, tool_response: response, error } = input;
    const { recorder } = this.round;
    this.hasRun = true;
    if (hookEventName === "SessionStart") return {};
    if (hookEventName === "PreToolUse") return this.judge(input);
    if (hookEventName === "UserPromptSubmit") {
      this.round.keepTranscript((this.spokenIn = input.session_id));
      this.round.progress(describeSpoken(input.prompt));
      return { hookSpecificOutput: { hookEventName, additionalContext: PERSON_IS_HERE } };
    }
    if (hookEventName === "Stop") recorder.message(input.last_assistant_message ?? "");
    else recorder.finish(id, { output: error ?? outputOf(response), failed: error !== undefined });
    return {};
  }

  private judge({ tool_name: name, tool_input: input, tool_use_id: id, cwd }: HookInput): object {
    // Claude puts its questions and plans to the person itself.
    if ([...TOOLS.question, ...TOOLS.interactive].includes(name)) return {};
    this.round.recorder.announce(id, name, input);
    const call = toCall(name, input, cwd);
    if ("refusal" in call) {
      this.round.recorder.refuse(id, call.refusal);
      return decision("deny", `autoloop refused this. ${call.refusal}.`);
    }
    const judged = this.round.judge(call, undefined, id);
    if (!("reason" in judged)) return decision(judged.ruling === "run" ? "allow" : "deny");
    if (judged.ruling === "asked") return decision("ask", judged.reason);
    return decision("deny", `autoloop refused this. ${judged.reason}.`);
  }
}

function outputOf(response: unknown): string {
  if (isRecord(response) && "stdout" in response) return [response.stdout, response.stderr].map(asText).join("\n");
  return asText(response) ?? JSON.stringify(response ?? "");
}
