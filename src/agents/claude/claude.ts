import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Ending } from "../../core/results.js";
import { isFile } from "../../system/files.js";
import { isSecretName } from "../../text/mask.js";
import { text } from "../../text/schema.js";
import type { AgentKind, Environment, Turn } from "../agent.js";
import { endedEarly, LINGER_MS, shareOf } from "../endings.js";
import { replySchema } from "../reply.js";
import { answerCalls, hookSettings } from "./calls.js";
import { loginOf } from "./login.js";
import { endingOf, progressOf, readLine, totalsOf, type Result } from "./stream.js";

const TOOLS = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,WebSearch,AskUserQuestion";

const NO_HOOKS = "Claude did not load autoloop's hook, so it was not allowed to run. A managed policy may forbid hooks";

export const claude: AgentKind = {
  options: { model: text.optional(), program: text.optional() },
  program: ["claude"],
  repliesBy: "tool",
  inherits: ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"],

  async run(turn) {
    const id = turn.transcript?.id ?? randomUUID();
    turn.keepTranscript(id);
    const seen: { hooks?: boolean; result?: Result; ending?: Ending } = {};
    const { argv, env } = invocation(turn, id);

    const gate = await answerCalls(turn, (questions) => {
      seen.ending = { kind: "replied", reply: { outcome: "done", questions } };
      void agent.endWithin(LINGER_MS);
    });
    const agent = turn.start(argv, env, (line) => {
      const event = readLine(line);
      if (!event) return;
      for (const note of progressOf(event)) turn.progress(note);
      if (event.type === "result") {
        seen.result = event;
        void agent.endWithin(LINGER_MS);
      }
      if (event.type !== "system") return;
      if (event.hook_event === "SessionStart") seen.hooks = true;
      if (event.subtype === "init" && !seen.hooks) {
        seen.ending = { kind: "failed", error: NO_HOOKS };
        void agent.endWithin(0);
      }
    });
    agent.write(turn.prompt);
    agent.endInput();
    const exit = await agent.exited;
    gate.close();

    const totals = seen.result && totalsOf(seen.result);
    const usage = shareOf(totals, turn.transcript?.totals);
    const ending = seen.ending ?? (seen.result ? endingOf(seen.result, turn.fence, usage) : endedEarly("Claude", exit));
    return { ...ending, usage, transcript: { id, totals } };
  },
};

function invocation(turn: Turn, id: string): { argv: string[]; env: Environment } {
  const login = loginOf(turn.env);
  turn.conceal(Object.entries(login.env).flatMap(([name, value]) => (isSecretName(name) ? value : [])));
  const settingsFile = join(turn.roundFolder, "claude-settings.json");
  const settings = { ...login.settings, disableAllHooks: false, hooks: hookSettings(turn.roundFolder) };
  writeFileSync(settingsFile, JSON.stringify(settings));
  const schema = z.toJSONSchema(replySchema.omit({ usage: true }), { io: "input", target: "draft-7" });

  const argv = [
    turn.program,
    ["-p", "--output-format", "stream-json", "--verbose", "--include-hook-events"],
    // Nothing is allowed in advance, so a call runs only if the hook says so.
    ["--permission-mode", "dontAsk", "--tools", TOOLS, "--settings", settingsFile],
    // Without a prompt tool Claude does not offer AskUserQuestion.
    ["--permission-prompt-tool", "stdio"],
    // The repository's hooks, settings and servers stay out. Its CLAUDE.md comes back in as an added directory's.
    ["--setting-sources", "", "--strict-mcp-config", "--add-dir", turn.cwd],
    agentsFile(turn.cwd),
    ["--json-schema", JSON.stringify(schema)],
    turn.model ? ["--model", turn.model] : [],
    [turn.transcript ? "--resume" : "--session-id", id],
  ].flat();
  const env = {
    // Its own ten retries take three minutes, and the log retries anyway.
    CLAUDE_CODE_MAX_RETRIES: "4",
    DISABLE_AUTOUPDATER: "1",
    ...login.env,
    ...turn.env,
    CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1",
    // Otherwise a `cd` in one call changes what a later one means.
    CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  };
  return { argv, env };
}

/** Claude does not read AGENTS.md by itself here, so it is given where a project has only that. */
function agentsFile(cwd: string): string[] {
  const has = (name: string) => isFile(join(cwd, name));
  return has("AGENTS.md") && !has("CLAUDE.md") ? ["--append-system-prompt-file", join(cwd, "AGENTS.md")] : [];
}
