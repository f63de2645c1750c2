import type { ActionRequest, Ruling } from "../agents/agent.js";
import type { Proposal } from "../core/actions/proposal.js";
import type { RoundResult } from "../core/rounds/results.js";
import type { GateContext } from "../gate/context.js";
import { judge, textOf, type ToolCall } from "../gate/gate.js";
import { describeSource } from "../gate/scripts/origin.js";
import { denied, red, type Objection, type Verdict } from "../gate/verdict.js";
import type { Environment } from "../system/environment.js";
import { messageOf } from "../text/errors.js";
import type { Mask } from "../text/mask.js";
import { shellJoin } from "../text/shell.js";
import { bindApproval, findChangedScript, type BoundProposal } from "../workspace/approval-binding.js";
import { filesForGate } from "../workspace/gate-files.js";
import type { WorkspaceRuntime } from "../workspace/runtime.js";
import type { FileInventory } from "../workspace/task-workspace.js";
import type { Shell } from "./commands.js";
import type { RoundPlan } from "./plan.js";

const MAX_COMMAND_LENGTH = 50_000;

/** A call that was not run, with the gate's reason. */
interface HeldCall {
  call: ToolCall;
  objection: Objection;
  why?: string;
}

/** Judges a call. It is denied if the gate throws, or if it needs approval but a card could not show it exactly. */
function judgeForCard(call: ToolCall, context: GateContext, mask: Mask): Verdict {
  try {
    return denyIfUnfitForCard(judge(call, context), call, mask);
  } catch {
    return denied("The gate could not judge this call");
  }
}

/** Judges a reply's `action`. It needs approval even if the gate finds it harmless, as it runs outside the sandbox. */
export function holdAction(request: ActionRequest, runtime: WorkspaceRuntime, context: GateContext, mask: Mask) {
  const call: ToolCall = { kind: "shell", command: request.command, cwd: runtime.cwd };
  // Judge as if every path were writable, because an action is the agent's way to ask for what it may not do itself.
  const asIfUnconfined = {
    ...context,
    access: "full" as const,
    sandboxed: true,
    isPrivatePort: undefined,
    files: { ...context.files, mayWrite: () => true },
  };
  const verdict = judgeForCard(call, asIfUnconfined, mask);
  const objection = verdict.verdict === "green" ? denyIfUnfitForCard(red("proposed"), call, mask) : verdict;
  return { call, why: request.why, objection } satisfies HeldCall;
}

/** Adds a held call to a result as its `action`, with what the card shows. `env` has the action's extra variables. */
export async function withProposal(
  result: RoundResult,
  held: HeldCall,
  runtime: WorkspaceRuntime,
  env: Environment,
): Promise<RoundResult> {
  if (result.kind !== "replied") return result;
  try {
    const { diff, ...action } = await proposalOf(held, runtime, env);
    const ownDiff = diff === undefined || diff === result.diff ? undefined : (result.diff ?? "");
    return { ...result, diff: diff ?? result.diff, ownDiff, reply: { ...result.reply, action } };
  } catch (error) {
    const { reply: _reply, ...rest } = result;
    const cause = `An approval could not be tied to the state of the repository: ${messageOf(error)}`;
    return { ...rest, kind: "failed", error: cause };
  }
}

async function proposalOf(
  { call, objection, why }: HeldCall,
  runtime: WorkspaceRuntime,
  env: Environment,
): Promise<Proposal & BoundProposal> {
  const command = textOf(call).slice(0, MAX_COMMAND_LENGTH);
  const cwd = call.kind === "shell" ? call.cwd : runtime.cwd;
  const { reason } = objection;
  if (objection.verdict === "denied")
    return { command, cwd, why, verdict: "denied", category: "denied", reason, env: [] };

  const asked = { command, cwd, why, category: objection.category, reason };
  if (call.kind !== "shell") return { ...asked, isTool: true, verdict: "ask", env: [] };
  const bound = await bindApproval(runtime, command, cwd, env);
  // Approval in advance is withdrawn if the task changed git's settings, with which a harmless-looking git command can
  // run anything, or changed a script that the command runs.
  const script = objection.auto ? await findChangedScript(runtime, command, cwd) : undefined;
  if (script)
    asked.reason += `. The task has changed ${describeSource(script, runtime.root)}, so it is not approved in advance`;
  const isAuto = objection.auto && !bound.changedGitSettings && !script;
  return { ...asked, ...bound, verdict: isAuto ? "auto" : "ask", env: Object.keys(env) };
}

export function gateContext(
  runtime: WorkspaceRuntime,
  inventory: FileInventory,
  { gate, spans, agent }: Pick<RoundPlan, "gate" | "spans"> & Partial<Pick<RoundPlan, "agent">>,
  assumesData = false,
): GateContext {
  const files = filesForGate(runtime, inventory, spans, assumesData);
  return {
    access: runtime.spec.access,
    sandboxed: !runtime.sandbox.missing,
    patterns: gate,
    files,
    isPrivatePort: (port) => runtime.network.isPrivatePort(port),
    servers: Object.keys(agent?.mcp ?? {}),
  };
}

function denyIfUnfitForCard<Given extends Verdict>(verdict: Given, call: ToolCall, mask: Mask): Given | Objection {
  if (verdict.verdict !== "red") return verdict;
  const text = textOf(call);
  if (mask(text) !== text)
    return denied("It needs approval, but holds a secret, which cannot go on a card. Name the variable instead");
  if (text.length > MAX_COMMAND_LENGTH || text.includes("\0"))
    return denied("It needs approval, but is too long for a person to read. Split it");
  return verdict;
}

/** Puts a round's tool calls to the gate. Once a call is held for approval, no later call of the round runs. */
export class CallJudge {
  /** The call that ends this round and goes on a card. */
  held?: HeldCall;
  private readonly unusedGrants: string[];
  private cachedContext?: GateContext;

  constructor(
    private readonly shell: Shell,
    private readonly inventory: FileInventory,
    private readonly plan: RoundPlan,
  ) {
    this.unusedGrants = [...plan.grants];
  }

  judge(call: ToolCall, why?: string): Ruling {
    const { runtime, mask } = this.shell;
    if (this.held) return { ruling: "held" };
    // A patch that deletes files is first judged as an `rm` of them, which is also a command that a person can approve.
    if (call.kind === "write" && call.deleted?.length) {
      const command = shellJoin(["rm", "-r", "--", ...call.deleted]);
      const removal = this.judge({ kind: "shell", command, cwd: runtime.cwd }, why);
      if (removal.ruling !== "run") return removal;
    }
    const verdict = judgeForCard(call, this.context, mask);
    if (verdict.verdict === "green") return { ruling: "run" };
    if (verdict.verdict === "denied") return { ruling: "refused", reason: verdict.reason };
    if (this.plan.review?.role === "review")
      return { ruling: "refused", reason: `${verdict.reason}. A reviewer only reads, so go on without it` };
    const isAuto = verdict.auto && !this.plan.asksFirst;
    if (call.kind !== "shell" && (isAuto || this.useGrant(textOf(call)))) return { ruling: "run" };

    if (this.plan.attachment) return { ruling: "asked", reason: verdict.reason };
    this.held = { call, objection: verdict, why };
    return { ruling: "held" };
  }

  /** Holds the `action` of the agent's reply for approval. */
  holdAction(request: ActionRequest): void {
    this.held = holdAction(request, this.shell.runtime, this.context, this.shell.mask);
  }

  private useGrant(text: string): boolean {
    const index = this.unusedGrants.indexOf(text);
    return index !== -1 && this.unusedGrants.splice(index, 1).length === 1;
  }

  private get context(): GateContext {
    return (this.cachedContext ??= gateContext(this.shell.runtime, this.inventory, this.plan));
  }
}
