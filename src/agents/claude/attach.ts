// Claude Code's own terminal interface, on a task's session.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RelayedTerminal } from "../../system/terminal.js";
import type { AgentResult, AgentRound } from "../agent.js";
import { describeExit, endedAtTerminal } from "../endings.js";
import { CommandHooks } from "./command-hooks.js";
import { NO_HOOKS } from "./conversation.js";
import { readSettings } from "./login.js";
import { recordedTotals, usageBetween } from "./recorded-usage.js";
import { prepareLaunch } from "./round.js";

export async function attach(round: AgentRound, terminal: RelayedTerminal): Promise<AgentResult> {
  const id = round.transcript?.id ?? "";
  const { totals: charged } = round.transcript ?? {};
  const before = recordedTotals(round.sessionFolder);
  if (charged) before.set(id, charged);
  const hooks = new CommandHooks(round);
  const gate = await hooks.listen();
  const mcpFile = join(round.roundFolder, "claude-mcp.json");
  try {
    // A skill can declare hooks, and they cannot be turned off without autoloop's. So the repository's are not loaded.
    const start = await prepareLaunch(round, mcpFile, { settings: hooks.settings, loadsSkills: false });
    skipFirstRunDialogs(round, start.env.ANTHROPIC_API_KEY);
    // An interactive Claude would download a catalogue of plugins into each session's folder.
    const env = { ...start.env, ...terminal.env, CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1" };
    // With this option Claude runs its start-up hooks and exits, and calls no model.
    const starting = round.start({ ...start, argv: [...start.argv, "--init-only"], env, onLine() {} });
    starting.endInput();
    const trial = await starting.exited;
    if (!hooks.hasRun) {
      const error = trial.exitCode === 0 ? NO_HOOKS : `Claude ${describeExit(trial)}`;
      return { kind: "failed", error, usage: { tokens: 0, usd: 0 } };
    }

    const argv = [...start.argv, "--permission-mode", "manual", "--resume", id];
    const exit = await round.start({ ...start, argv, env, terminal, onLine() {} }).exited;
    const after = recordedTotals(round.sessionFolder, charged?.estimated);
    const usage = usageBetween(before, after);
    // A Claude that was killed has saved no totals, so what it spent is unknown.
    const isKnown = Boolean(usage.tokens) || hooks.spokenIn === undefined;
    // After `/clear`, the task goes on in the session in which the person last spoke.
    const last = hooks.spokenIn ?? id;
    const transcript = { id: last, totals: after.get(last) ?? before.get(last) ?? {} };
    return { ...endedAtTerminal("Claude", exit), usage: isKnown ? usage : undefined, transcript };
  } finally {
    gate.close();
    rmSync(mcpFile, { force: true });
  }
}

/** Answers the questions of a first start. Trusting the workspace loads nothing, since its settings are not read. */
function skipFirstRunDialogs(round: AgentRound, apiKey: string | undefined): void {
  const file = join(round.sessionFolder, ".claude.json");
  const folders = [round.root, round.cwd, join(round.roundFolder, "claude-project")];
  const state = {
    ...readSettings(file),
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: apiKey ? [apiKey.slice(-20)] : [], rejected: [] },
    projects: Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
  };
  writeFileSync(file, JSON.stringify(state));
}
