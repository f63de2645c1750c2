import * as z from "zod";
import { AGENT_KINDS } from "../src/agents/kinds.js";
import { CHANNEL_KINDS } from "../src/channels/kinds.js";
import { agentSchema, channelSchema, fileSchema, ruleFileSchema, sourceSchema } from "../src/config/schema.js";
import { SOURCE_KINDS } from "../src/sources/kinds.js";

/** Returns the JSON Schema of a rules file, for editors. A file is the full object, a list of rules, or one rule. */
export function jsonSchema(): unknown {
  const rule = ruleFileSchema.meta({ id: "rule" });
  const source = z.union([...[...SOURCE_KINDS].map(([use, kind]) => sourceSchema(use, kind)), ofPlugin(SOURCE_KINDS)]);
  const agent = z.union([...[...AGENT_KINDS].map(([use, kind]) => agentSchema(use, kind)), ofPlugin(AGENT_KINDS)]);
  const channel = z.union([
    ...[...CHANNEL_KINDS].map(([use, kind]) => channelSchema(use, kind)),
    ofPlugin(CHANNEL_KINDS),
  ]);
  const file = z.union([fileSchema<z.ZodType>(source, agent, channel, rule), z.array(rule), rule]);
  const schema = z.toJSONSchema(file, { io: "input", target: "draft-7" });
  return { ...schema, title: "autoloop rules", allowComments: true, allowTrailingCommas: true };
}

/** An entry whose `use` is not built in. Only `autoloop check` can load its plugin and check its keys. */
function ofPlugin(builtIn: Map<string, unknown>) {
  const use = z.string().regex(new RegExp(`^(?!(${[...builtIn.keys()].join("|")})$)[a-z][a-z0-9-]*$`));
  return z.looseObject({ use: use.describe("A kind from a plugin") });
}
