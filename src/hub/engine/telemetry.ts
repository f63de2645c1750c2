import { createRequire } from "node:module";
import type * as OpenTelemetry from "@opentelemetry/api";
import type { RecordedFact } from "../../core/facts.js";
import type { TaskId } from "../../core/ids.js";
import { ruleOfTask } from "../../core/rules/effective-rule.js";
import { agentOf, agentsOf } from "../../core/rules/rule.js";
import type { State } from "../../core/state.js";
import { callIsolated } from "./callbacks.js";

/** The global key under which an OpenTelemetry SDK registers itself. The API package is not loaded until an SDK has. */
const SDK_KEY = Symbol.for("opentelemetry.js.api.1");
const SDK_DESCRIPTION = "The OpenTelemetry SDK";
const MAX_OPEN_SPANS = 10_000;
const ERROR_OUTCOME =
  /^(failed|malformed|transient|lost|timed-out|offline|limited|outage|unauthorized|unknown|not-started)$/;

/** Makes OpenTelemetry spans from this hub's commits. Spans hold ids and names, but no text of an event or an agent. */
export class Telemetry {
  private readonly tasks = new Map<TaskId, OpenTelemetry.Span>();
  private api?: typeof OpenTelemetry;

  constructor(private readonly state: State) {}

  record(facts: RecordedFact[]): void {
    if (!this.api && !(SDK_KEY in globalThis)) return;
    const api = (this.api ??= createRequire(import.meta.url)("@opentelemetry/api") as typeof OpenTelemetry);
    for (const fact of facts) callIsolated(SDK_DESCRIPTION, () => this.recordOne(api, fact));
  }

  /** Ends the spans of unfinished tasks. A task may wait for days, so its span covers only what this process saw of it. */
  close(): void {
    for (const span of this.tasks.values()) callIsolated(SDK_DESCRIPTION, () => span.end());
    this.tasks.clear();
  }

  private recordOne(api: typeof OpenTelemetry, fact: RecordedFact): void {
    const end = (span: OpenTelemetry.Span, outcome: string) => {
      span.setAttribute("autoloop.outcome", outcome);
      if (ERROR_OUTCOME.test(outcome))
        span.setAttribute("error.type", outcome).setStatus({ code: api.SpanStatusCode.ERROR });
      span.end(new Date(fact.at));
    };
    const child = (task: TaskId, name: string, startedAt: number, attributes: OpenTelemetry.Attributes) => {
      const parent = api.trace.setSpan(api.ROOT_CONTEXT, this.taskSpan(api, task));
      return api.trace.getTracer("autoloop").startSpan(name, { startTime: new Date(startedAt), attributes }, parent);
    };

    if (fact.type === "round.finished") {
      const { id, agent, session, startedAt } = this.state.get("rounds", fact.round);
      const { tokens, outputTokens, usd, estimated } = fact.usage ?? {};
      const defined = ruleOfTask(this.state, this.state.get("tasks", fact.task));
      const span = child(fact.task, `invoke_agent ${agent}`, startedAt, {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        "gen_ai.conversation.id": session,
        "gen_ai.request.model": (agentsOf(defined).find(({ name }) => name === agent) ?? agentOf(defined)).model,
        "gen_ai.usage.input_tokens":
          tokens === undefined || outputTokens === undefined ? undefined : tokens - outputTokens,
        "gen_ai.usage.output_tokens": outputTokens,
        "autoloop.round": id,
        "autoloop.tokens": tokens,
        "autoloop.usd": usd,
        "autoloop.usd.estimated": estimated,
      });
      end(span, fact.outcome);
    } else if (fact.type === "action.finished") {
      const attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "shell",
        "gen_ai.tool.call.id": fact.action,
        "process.exit.code": fact.exitCode,
      };
      const startedAt = this.state.get("actions", fact.action).startedAt ?? fact.at;
      end(child(fact.task, "execute_tool shell", startedAt, attributes), fact.outcome);
    } else if (fact.type === "task.ended") {
      const span = this.taskSpan(api, fact.task);
      this.tasks.delete(fact.task);
      end(span, fact.state);
    }
  }

  private taskSpan(api: typeof OpenTelemetry, id: TaskId): OpenTelemetry.Span {
    if (this.tasks.size >= MAX_OPEN_SPANS) this.close();
    const { rule, createdAt } = this.state.get("tasks", id);
    const attributes = {
      "gen_ai.operation.name": "invoke_workflow",
      "gen_ai.workflow.name": rule,
      "autoloop.task": id,
    };
    const options = { root: true, startTime: new Date(createdAt), attributes };
    const span = this.tasks.get(id) ?? api.trace.getTracer("autoloop").startSpan(`invoke_workflow ${rule}`, options);
    this.tasks.set(id, span);
    return span;
  }
}
