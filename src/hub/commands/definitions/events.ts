import type { Command } from "../../../core/decide.js";
import type { RecordedFact } from "../../../core/facts.js";
import { merge } from "../../../core/changes.js";
import { ASK_SOURCE } from "../../../core/outside/types.js";
import { findSource } from "../../../core/rules/queries.js";
import { deliveriesOf } from "../../../store/queries.js";
import { AutoloopError } from "../../../text/errors.js";
import { findExceededLimit } from "../../../text/json.js";
import { rehearsalView, type Rehearsal } from "../../../views/rehearsal.js";
import { receiptOf, type Receipt } from "../../intake/receipts.js";
import { maskSecrets, readSnapshot } from "../../reads.js";
import { commitCommand } from "../call.js";
import { defineCommand, type CommandContext, type CommandDeps } from "../definition.js";
import { checkEvent, EVENT_INPUT } from "../event-input.js";
import { actor, ruleName } from "../fields.js";

export const emit = defineCommand({
  name: "emit",
  noun: "An event",
  input: EVENT_INPUT,
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Emit an event",
      description:
        'Records an event from the source "cli", for the rules that listen to it, and does not wait for their work. ' +
        "With `dryRun` it records nothing, and says rule by rule what would happen.",
      effect: "starts work",
      // Only a source can vouch for `standing` and `subjectState`, and closing a subject withdraws the person's cards.
      keys: {
        type: 'Such as "order.stuck"',
        subject: "Events with one subject share a task",
        key: "A repeat of this key is a duplicate, and starts nothing",
        source: "Only with dryRun: as if it came from this source",
        actor: "Only with dryRun: as if this login had caused it",
      },
    },
  },
  handle: (context, event) => commitEvent(context, receiveCommand(context.deps, event)),
});

export const run = defineCommand({
  name: "run",
  input: { rule: ruleName, by: actor },
  // A rule's name goes in the body and not in the path, where a browser would resolve a rule named "..".
  access: { role: "owner", library: true, api: { path: "/api/run", body: ["rule"] } },
  handle: (context, { rule }) => commitEvent(context, { type: "run-rule", rule, by: context.by }),
});

/** Says what `emit` would do with the event, rule by rule, and records nothing. */
export function rehearseEvent(deps: CommandDeps, event: unknown): Promise<Rehearsal> {
  const { state } = deps.store;
  const command = receiveCommand(deps, checkEvent(event));
  const { source, key = "" } = command.event;
  const describe = (facts: RecordedFact[]) => {
    const received = facts.find((fact) => fact.type === "event.received");
    return received
      ? rehearsalView(deps, state.get("events", received.event), facts)
      : { duplicateOf: state.eventByKey(source, key)?.id, rules: [] };
  };
  return commitCommand(deps, command, describe, { dryRun: true });
}

function receiveCommand(deps: CommandDeps, given: ReturnType<typeof checkEvent>): Command & { type: "receive-event" } {
  const { source = "cli", key, data } = given;
  if (source === ASK_SOURCE && !readSnapshot(deps, () => findSource(deps.store.state, source)))
    throw new AutoloopError(
      "usage",
      `The source "${source}" is for a person's answers. To get an answer, use \`ask\`.`,
    );
  const event = maskSecrets(deps, merge(given, { data: copyAsJson(data) }));
  // The key is not masked, or two keys that differ only in a secret would count as one.
  return { type: "receive-event", event: merge(event, { source, key }) };
}

function commitEvent({ deps, state, commit }: CommandContext, command: Command): Promise<Receipt> {
  return commit(command, (facts) => {
    const { id, duplicate } = receiptOf(state, command.type === "receive-event" ? command.event : {}, facts[0]);
    const routed = duplicate
      ? deliveriesOf(deps.store, id)
      : facts.filter((fact) => fact.type === "event.routed").filter(({ event }) => event === id);
    return { id, duplicate, tasks: routed.map(({ task }) => task) };
  });
}

/** Copies an event's data as the log will store it, so that what the program changes before the commit has no effect. */
function copyAsJson(data: unknown): unknown {
  if (data === undefined) return undefined;
  const excess = findExceededLimit(data, Infinity);
  if (excess) throw new AutoloopError("usage", `An event's data is ${excess}, or holds itself.`);
  try {
    return JSON.parse(JSON.stringify(data));
  } catch {
    throw new AutoloopError("usage", "An event's data must be what JSON can hold: no BigInt, function or symbol.");
  }
}
