import type { Proposal } from "../core/actions/proposal.js";
import type { RoundResult, Usage } from "../core/rounds/results.js";
import type { PartialResult } from "../runner/function-agent.js";
import type { Launch, RoundPlan } from "../runner/plan.js";
import { claimsDone, attemptSignature } from "../runner/verification/claims.js";
import { roundsOf } from "../store/queries.js";
import type { Store } from "../store/store.js";
import { messageOf } from "../text/errors.js";
import { createMask } from "../text/mask.js";
import { shorten, tail } from "../text/phrases.js";
import type { Act, LoopOptions, Step } from "./types.js";
import { isPlainData, inputDigest, valueAsText } from "./values.js";

const MAX_GATED_INPUT_LENGTH = 50_000;
const MAX_FEEDBACK_LENGTH = 30_000;

/** One round of a loop: gather, gate, act, verify. The core decides what follows from its result, as for any round. */
export class LoopRound<Input, Output> {
  /** Set once the act has given an output, which may itself be `undefined`. */
  acted?: { output: Output };
  private usage?: Usage;

  constructor(
    private readonly options: LoopOptions<Input, Output>,
    private readonly store: Store,
    private readonly launch: Launch<RoundPlan>,
    private readonly signal: AbortSignal,
    private readonly partial: PartialResult,
  ) {}

  /** Runs the round. If the program's code throws, the round fails, and what was spent until then is still charged. */
  async run(): Promise<RoundResult> {
    const failed = (error: unknown): RoundResult => ({ kind: "failed", error: messageOf(error) });
    const result = await this.perform().catch(failed);
    return { ...result, usage: this.usage ? { ...result.usage, ...addUsage(this.usage, result.usage) } : result.usage };
  }

  private async perform(): Promise<RoundResult> {
    const { gather, gate, verify } = this.options;
    const step = this.step();
    const carried = this.carriedInput();
    const input = (carried ? carried.input : await gather?.(step)) as Input;
    if (gather && !carried && input === undefined) return { kind: "replied", reply: { outcome: "nothing" } };

    const reason = !carried && (await gate?.(input, step));
    const label = input !== undefined ? inputDigest(input) : undefined;
    if (reason) return { kind: "replied", label, reply: { outcome: "done", action: this.propose(input, reason) } };

    const { result, product } = await this.act(input, step);
    if (!claimsDone(result, true)) return { ...result, label };

    const judgement = await verify(this.acted?.output as Output, step);
    const { passed, feedback } = typeof judgement === "object" && judgement ? judgement : { passed: judgement };
    // Only `true` passes: a verify that returns a message, or forgets to return, has not said yes.
    const exitCode = (passed as unknown) === true ? 0 : 1;
    const output = tail(valueAsText(feedback ?? ""), MAX_FEEDBACK_LENGTH);
    const signature = attemptSignature([label, product], { exitCode, output });
    return { ...result, label, verification: { exitCode, output, signature } };
  }

  private async act(input: Input, step: Step): Promise<{ result: RoundResult; product: unknown }> {
    const { plan, home } = this.launch;
    const acts: Act<Input, Output>[] = [this.options.act].flat();
    const act = acts[this.store.state.get("tasks", plan.context.task).rung ?? 0] ?? acts.at(-1);
    if (typeof act === "function") {
      const output = await act(input, step);
      this.acted = { output };
      const summary = output === undefined ? undefined : valueAsText(output);
      return { result: { kind: "replied", reply: { outcome: "done", summary } }, product: summary };
    }

    const [{ runProvedRound }, { WorkspaceRuntime }, { digestOfFiles }, { OutputPublisher }, { RunFolder }] =
      await Promise.all([
        import("../runner/proofs/proved-round.js"),
        import("../workspace/runtime.js"),
        import("../workspace/in-place/unrecorded.js"),
        import("../runner/output.js"),
        import("../runner/run-folder.js"),
      ]);
    this.partial.obeysSignal = true;
    const launch = { ...this.launch, plan: { ...plan, context: { ...plan.context, input } } };
    const output = new OutputPublisher(new RunFolder(launch.folder));
    const result = await runProvedRound(launch, this.signal, (item) => output.add(item));
    Object.assign(this.partial, { obeysSignal: this.signal.aborted, usage: result.usage ?? this.usage });
    if (result.kind === "replied") this.acted = { output: (result.reply.summary ?? "") as Output };
    const product =
      claimsDone(result, true) && (await digestOfFiles(await WorkspaceRuntime.open(plan.workspace, home)));
    return { result, product };
  }

  /**
   * Returns `undefined` if the round must gather a new input. Otherwise the round continues with an earlier input:
   * either one that a person has approved, read back from the card, or none, as the agent is mid-task and has it already.
   */
  private carriedInput(): { input: unknown } | undefined {
    const { grants, context } = this.launch.plan;
    const told = this.store.state.get("tasks", context.task).news.actions ?? [];
    const actions = told.map((id) => this.store.state.get("actions", id));
    const hasNews = context.answers.length > 0 || context.timer || context.replyError;
    if (hasNews || actions.some(({ proposal }) => !proposal.input)) return { input: undefined };
    const granted = actions.find(({ command }) => grants.includes(command));
    return granted && { input: granted.proposal.input === "text" ? granted.command : JSON.parse(granted.command) };
  }

  private propose(input: unknown, reason: string | true): Proposal {
    const command = valueAsText(input);
    if (!isPlainData(input))
      throw new Error(
        "A gated input must be text or plain JSON data, since what is approved is read back from the card",
      );
    if (command.length > MAX_GATED_INPUT_LENGTH || createMask(this.launch.secrets)(command) !== command) {
      throw new Error("A gated input must fit on a card: at most 50,000 characters, and no secret");
    }
    const form = typeof input === "string" ? "text" : "json";
    const why = reason === true ? "The loop's gate asks for approval" : shorten(reason, 2000);
    const cwd = this.launch.plan.workspace.directory;
    return { command, isTool: true, input: form, cwd, verdict: "ask", category: "rule", reason: why, env: [] };
  }

  private step(): Step {
    const { context } = this.launch.plan;
    const last = context.actions.at(-1);
    let labels: (string | undefined)[] | undefined;
    return {
      round: context.round,
      feedback: context.verify?.output,
      notRun:
        last?.state === "rejected" || last?.state === "unknown"
          ? { input: last.command, state: last.state, text: last.text }
          : undefined,
      signal: this.signal,
      attempts: (input) => {
        const wanted = inputDigest(input);
        labels ??= roundsOf(this.store, context.task, Infinity).map(({ label }) => label);
        return labels.filter((label) => label === wanted).length;
      },
      charge: (usage) => void (this.partial.usage = this.usage = addUsage(usage, this.usage)),
    };
  }
}

/** Adds two usages. A sum is `undefined` only if both figures are. A negative or non-finite figure is left out. */
function addUsage(a: Usage, b: Usage = {}): Usage {
  const sum = (unit: "tokens" | "usd") => {
    const known = [a[unit], b[unit]].filter(
      (amount): amount is number => Number.isFinite(amount) && Number(amount) >= 0,
    );
    return known.length === 0 ? undefined : known.reduce((total, amount) => total + amount);
  };
  return { tokens: sum("tokens"), usd: sum("usd") };
}
