import type { Agent, Rule } from "../core/rules/rule.js";
import { requireAgent } from "../hub/commands/agents.js";
import { makeFolder } from "../system/home.js";
import { packageFile } from "../system/package.js";
import { AutoloopError } from "../text/errors.js";
import { describeUnmetRequirement } from "../wording/faults.js";
import { capitalize } from "../wording/sentences.js";
import type { Deps } from "../hub/engine/capabilities.js";
import { findPlacement } from "../hub/machine/machine.js";
import { importLoadRulesCommand } from "../hub/engine/reload-rules.js";

const PROMPT = `This is a demonstration of asking and resuming; there is no real work to do.
If no answer has come yet, ask "Which colour should the button be?" with the options "Blue" and "Green".
Once it is answered, finish with a one-capitalize summary that names the colour.`;

type DemoDeps = Deps<"home" | "store" | "machine" | "now" | "run">;

/** Stores the rule of `autoloop try`, so that any later process can carry on with its task. Returns its name. */
export async function loadDemoRule(deps: DemoDeps, agentName?: string): Promise<string> {
  const rule: Rule = {
    name: "autoloop try",
    when: { source: "cli", types: ["autoloop.try"], from: "anyone" },
    agents: [agentName === undefined ? scriptedAgent() : requireAgent(deps.store.state, agentName)],
    // The scripted agent is autoloop's own code, so the demo also works where there is no sandbox.
    sandbox: agentName === undefined ? "auto" : undefined,
    cwd: makeFolder(deps.home.path("try")),
    prompt: PROMPT,
    access: "read",
    env: {},
    paths: { read: [], write: [] },
    gate: { allow: [], approval: [], auto: [], deny: [], env: {} },
    emits: [],
    session: "task",
    conditions: [{ reason: "rounds", limit: 10 }],
    limits: { roundTimeMs: 600_000 },
  };
  const placement = findPlacement(deps.machine, rule);
  if ("lack" in placement)
    throw new AutoloopError("refused", `${capitalize(describeUnmetRequirement(placement.lack))}.`);

  const ruleSet = { settings: {}, sources: [], agents: [], rules: [rule] };
  const load = await importLoadRulesCommand();
  const fingerprint = JSON.stringify([rule.agents, rule.sandbox]);
  await deps.run(load("try", { fingerprint, files: [], ruleSet }, deps.now()));
  return rule.name;
}

function scriptedAgent(): Agent {
  return { name: "demo", use: "command", program: [process.execPath, packageFile("dist/cli/demo.js")], env: {} };
}
