import type { Proposal } from "../core/actions.js";
import { judge, textOf, type ToolCall } from "../gate/gate.js";
import type { Setting } from "../gate/setting.js";
import { denied, red, type Objection, type Verdict } from "../gate/verdict.js";
import { createMask, type Mask } from "../text/mask.js";
import { bind, noteBeginning } from "../workspace/binding.js";
import { groundOf } from "../workspace/ground.js";
import { Site } from "../workspace/site.js";
import { allowedEnvironment, resolveAll } from "../system/environment.js";
import type { Launch, RoundPlan } from "./plan.js";

const LONGEST_COMMAND = 50_000;

/** A call that was not run, and the gate's word on it. */
export interface Held {
  call: ToolCall;
  objection: Objection;
  why?: string;
}

/** The gate's verdict, where red must also be something that a card can show exactly. It fails closed. */
export function judgeForCard(call: ToolCall, setting: Setting, mask: Mask): Verdict {
  try {
    return fitForCard(judge(call, setting), call, mask);
  } catch {
    return denied("The gate could not judge this call");
  }
}

/** A reply's `action` needs approval even if the gate would let it run, since it is to run outside the sandbox. */
export function holdAction(
  { command, why }: { command: string; why?: string },
  site: Site,
  setting: Setting,
  mask: Mask,
): Held {
  const call: ToolCall = { kind: "shell", command, cwd: site.cwd };
  // What the agent may not write is exactly what it has to ask for.
  const asIfUnconfined = {
    ...setting,
    access: "full" as const,
    sandboxed: true,
    ground: { ...setting.ground, mayWrite: () => true },
  };
  const verdict = judgeForCard(call, asIfUnconfined, mask);
  return { call, why, objection: verdict.verdict === "green" ? fitForCard(red("proposed"), call, mask) : verdict };
}

/** `env` is what the action will get beyond the defaults. */
export function proposalOf({ call, objection, why }: Held, site: Site, env: Record<string, string>): Proposal {
  const command = textOf(call).slice(0, LONGEST_COMMAND);
  const cwd = call.kind === "shell" ? call.cwd : site.cwd;
  const { reason } = objection;
  if (objection.verdict === "denied")
    return { command, cwd, why, verdict: "denied", category: "denied", reason, env: [] };

  const asked = { command, cwd, why, category: objection.category, reason };
  if (call.kind !== "shell") return { ...asked, isTool: true, verdict: "ask", env: [] };
  const bound = bind(site, command, cwd, env);
  // With settings that the agent wrote, a harmless-looking git command can run anything.
  const isAuto = objection.auto && !bound.changedGitSettings;
  return { ...asked, ...bound, verdict: isAuto ? "auto" : "ask", env: Object.keys(env) };
}

/** For a function agent, which has no runner to judge and bind its `action`. */
export function proposeFromProgram(request: { command: string; why?: string }, launch: Launch<RoundPlan>): Proposal {
  const { plan, home, secrets, values } = launch;
  const site = new Site(plan.workspace, home, allowedEnvironment());
  // The program is trusted, so no git setting counts as planted.
  noteBeginning(site);
  const held = holdAction(request, site, gateSetting(site, plan), createMask(secrets));
  return proposalOf(held, site, resolveAll(plan.actionEnv, values));
}

export function gateSetting(
  site: Site,
  { gate, spans }: Pick<RoundPlan, "gate" | "spans">,
  assumesData = false,
): Setting {
  const ground = groundOf(site, spans, assumesData);
  return { access: site.workspace.access, sandboxed: !site.sandbox.missing, patterns: gate, ground };
}

function fitForCard<Given extends Verdict>(verdict: Given, call: ToolCall, mask: Mask): Given | Objection {
  if (verdict.verdict !== "red") return verdict;
  const text = textOf(call);
  if (mask(text) !== text)
    return denied("It needs approval, but holds a secret, which cannot go on a card. Name the variable instead");
  if (text.length > LONGEST_COMMAND || text.includes("\0"))
    return denied("It needs approval, but is too long for a person to read. Split it");
  return verdict;
}
