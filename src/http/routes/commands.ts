import * as z from "zod";
import type { State } from "../../core/state.js";
import { callCommand } from "../../hub/commands/call.js";
import type { CommandAccess, CommandDefinition } from "../../hub/commands/definition.js";
import { parseId } from "../../hub/commands/ids.js";
import { COMMANDS } from "../../hub/commands/list.js";
import { wireShape } from "../../hub/commands/wire-schema.js";
import { AutoloopError, messageOf } from "../../text/errors.js";
import { parseJson } from "../../text/json.js";
import { notFound, parseRequest, requestKeyOf, type Route } from "../route.js";

/** The parameters that a command's path may have, each with the look-up that decides whether the answer is a 404. */
const PATH_PARAMETERS = {
  card: (state: State, id: string) => state.find("cards", parseId("c", id)),
  task: (state: State, id: string) => state.find("tasks", parseId("t", id)),
  goal: (state: State, id: string) => state.find("goals", id),
};

/** A POST route for each command whose definition opens it to the API. */
export const COMMAND_ROUTES = COMMANDS.flatMap((command) =>
  command.access.api ? commandRoute(command, command.access.api) : [],
);

function commandRoute(command: CommandDefinition, { path, body = [] }: NonNullable<CommandAccess["api"]>): Route {
  const parameter = /:(\w+)/.exec(path)?.[1] as keyof typeof PATH_PARAMETERS | undefined;
  let bodySchema: z.ZodObject | undefined;
  const handle: Route["handle"] = async (context) => {
    const { hub, request, id, by, person } = context;
    if (parameter && !hub.store.snapshot(() => PATH_PARAMETERS[parameter](hub.store.state, id))) return notFound(id);
    const text = await context.text();
    bodySchema ??= z.strictObject(wireShape(command, body));
    const input = { ...parseRequest(bodySchema, parseBody(text)), ...(parameter && { [parameter]: id }) };
    const requestKey = requestKeyOf(context, request.headers["idempotency-key"], text);
    const result = await callCommand(hub, { via: "api", name: by, person, requestKey }, command, input);
    return { status: 200, body: command.toJson?.(result) ?? result };
  };
  return { method: "POST", path: path.replace(/:\w+/, ":id"), access: command.access.role, handle };
}

function parseBody(text: string): unknown {
  try {
    return parseJson(text || "{}");
  } catch (error) {
    throw new AutoloopError("usage", `The body is ${messageOf(error)}.`);
  }
}
