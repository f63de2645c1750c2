import * as z from "zod";
import type { AgentKind } from "../agents/agent.js";
import type { ChannelKind } from "../channels/channel.js";
import { serviceId } from "../channels/settings.js";
import { DEFAULT_LIMITS } from "../core/rules/settings.js";
import { listedHost } from "../network/schemas.js";
import { firstSlot } from "../sources/cron/slots.js";
import { zoneOffsets } from "../sources/cron/zone.js";
import type { SourceKind } from "../sources/source.js";
import { DURATION_HINT } from "../text/duration.js";
import { messageOf, attempt } from "../text/errors.js";
import { commandLine, duration, either, environment, mustBe, positiveDuration, text, webUrl } from "../text/schema.js";
import { clusterSchema } from "./cluster.js";
import { shapeWithSecretRefs } from "./connectors.js";
import { deliverSchema } from "./deliver.js";
import { LISTEN_HINT, parseListen } from "./listen.js";
import { reviewSchema } from "./review.js";
import { peopleSchema } from "./people.js";
import { threadSchema } from "./thread.js";
import { wanted } from "./where.js";

const count = z.int().min(1);
const dollars = z.number().refine((usd) => usd > 0, "must be more than zero");

const timezone = text.superRefine((zone, context) => {
  if (!attempt(() => zoneOffsets(zone))) context.addIssue(mustBe('a time zone such as "Europe/Berlin"', zone));
});

const cron = text.superRefine((expression, context) => {
  try {
    const fires = firstSlot({ cron: expression, timezone: "UTC" }, 0) !== undefined;
    if (!fires) context.addIssue(`never fires: no date matches "${expression}"`);
  } catch (error) {
    context.addIssue(`is not a valid schedule: ${messageOf(error).replace("a invalid", "an invalid")}`);
  }
});

const cardWait = duration.refine((ms) => ms >= 1000, "must be a second or longer");

const when = z
  .strictObject({
    cron: cron.describe("A crontab schedule: minute, hour, day of month, month, day of week"),
    timezone,
    source: text.describe('A name under "sources", or "cli", "agent", "goal" or "autoloop:ask"'),
    types: z.array(text).min(1).describe("Event types; * stands for any text"),
    where: z
      .record(text, wanted)
      .describe("Dotted paths in the event's data, each with a value, a test or a list of them"),
    from: either([z.enum(["members", "anyone"]), z.array(text).min(1)], '"members", "anyone" or a list of logins'),
    echoes: z.boolean().describe("Also take what autoloop itself has posted or pushed"),
  })
  .partial();

export const paths = z
  .strictObject({ read: z.array(text).default([]), write: z.array(text).default([]) })
  .describe("What the sandbox shows beyond its defaults");

const patterns = (meaning: string) => z.array(text.regex(/\S/, "must not be blank")).default([]).describe(meaning);

const LEADS_OUTSIDE = /^[/~]|(^|\/)\.\.(\/|$)|^\.\/?$/;
const innerPath = text.refine((path) => !LEADS_OUTSIDE.test(path), "must be a path inside the rule's directory");

const clone = z.strictObject({
  base: text.optional().describe("The commit to start from. The default is HEAD"),
  copy: z.array(innerPath).default([]).describe("Files that git does not have, to copy into the clone"),
  setup: commandLine.optional().describe("Runs in the clone before the first round"),
  setupEnv: environment.optional().describe("Variables that only the set-up gets, such as a registry's token"),
  setupNetwork: z
    .enum(["open", "list"])
    .optional()
    .describe('What the set-up can reach on the untouched base. The default is "open"'),
});

export const ruleSchema = z.strictObject({
  name: z
    .string()
    .min(1)
    .max(200)
    .refine((name) => !/\p{Cc}/u.test(name), "must be one line, with no tab or other control character"),
  when: when.describe("A schedule, or a source and its filters"),
  to: either([text, z.array(text).min(1)], "an agent's name or a list of them").describe(
    '"claude", "codex", "gemini", "opencode" or a name under "agents"; or a ladder of them, to climb when verify fails',
  ),
  fallback: text.optional().describe("The agent that takes over while the first is held by its provider"),
  host: text
    .regex(/^[\p{L}\p{N}_.-]+$/u, "must be a worker's or a pool's name")
    .optional()
    .describe("The worker or pool that runs it"),
  cwd: text.optional().describe("The directory that the agent works in"),
  prompt: text.optional(),
  promptFile: text.optional(),
  skill: text.optional().describe("A skill's name, or the path of its SKILL.md"),
  access: z.enum(["read", "edit", "full"]).default("edit"),
  env: environment.optional().describe("Variables that the agent gets beyond the defaults"),
  workspace: either([z.enum(["in-place", "clone"]), clone], '"in-place", "clone" or an object').default("in-place"),
  paths: paths.prefault({}),
  network: either([z.literal("open"), z.array(listedHost)], '"open" or a list of hosts')
    .optional()
    .describe('The hosts that the sandbox can reach beyond its defaults, or "open" for the whole public internet'),
  gate: z
    .strictObject({
      allow: patterns("Green: these run in the sandbox without asking"),
      approval: patterns("Red: these need approval"),
      auto: patterns("Actions that are approved in advance"),
      deny: patterns("Refused outright"),
      env: environment.optional().describe("Variables that only actions get"),
    })
    .prefault({}),
  verify: commandLine.optional().describe("A command whose exit code decides whether the work is done"),
  protect: z
    .array(text.refine((path) => !/^[/~]/.test(path), "must be a path from the rule's directory"))
    .optional()
    .describe("Files that verify depends on, beyond the usual tests; * stands for any text"),
  review: reviewSchema.optional(),
  learn: z.boolean().optional().describe("Keep lessons from verified work for later tasks"),
  fetch: z.boolean().optional().describe("Fetch the repository's remotes before each round, outside the sandbox"),
  recentTasks: positiveDuration
    .optional()
    .describe("Tell the agent of the tasks of all rules that finished within this time, or since this rule last did"),
  debounce: either(
    [positiveDuration, z.strictObject({ wait: positiveDuration, max: positiveDuration.optional() })],
    `${DURATION_HINT}, or {"wait", "max"}`,
  )
    .optional()
    .describe("Wait this long for more events on the subject"),
  deliver: deliverSchema.optional(),
  thread: threadSchema.optional(),
  cards: z
    .strictObject({
      channels: z.array(text).describe("Where its cards go. The default is every channel"),
      approvers: z
        .array(serviceId)
        .describe("Who may answer them besides the owners, by name or id. In a channel, this replaces its own list"),
      remind: cardWait.describe("Send an open card again after this long"),
      expire: cardWait.describe("Stop the task if its card is open for this long"),
    })
    .partial()
    .optional(),
  tell: z.enum(["needed", "always", "never"]).default("needed").describe("Whether a finished task gives a notice"),
  emits: z.array(text).default([]).describe("Event types that the agent may emit"),
  session: z.enum(["task", "subject"]).default("task"),
  limits: z
    .strictObject({
      rounds: count.default(10),
      noProgress: count.default(2).describe("Failed verifications in a row that change nothing"),
      tokens: count.optional(),
      usd: dollars.optional(),
      time: positiveDuration.optional().describe("The time of all of a task's rounds"),
      dailyRounds: count.optional(),
      dailyUsd: dollars.optional().describe("What this rule may spend in a day. Reaching it holds no other rule"),
      dailyTokens: count.optional().describe("The tokens that this rule may use in a day"),
      openCards: count
        .optional()
        .describe("New tasks wait while this many of its cards do. For alerts the default is 5"),
      roundTime: positiveDuration.prefault("1h"),
      parallel: count.optional().describe("How many of this rule's rounds may run at once"),
    })
    .prefault({}),
});

/** The schema of a file that holds just one rule. Such a file may have a `$schema` key for editors. */
export const ruleFileSchema = ruleSchema.extend({ $schema: z.string().optional() });

const limit = (name: keyof typeof DEFAULT_LIMITS, least = 1) =>
  z.int().min(least).optional().meta({ default: DEFAULT_LIMITS[name] });

export const settingsShape = {
  timezone: timezone.optional().describe("For schedules and daily limits. The default is the system's"),
  listen: text
    .refine((address) => parseListen(address) !== undefined, { error: ({ input }) => mustBe(LISTEN_HINT, input) })
    .optional(),
  publicUrl: webUrl
    .refine((url) => !/^https?:\/\/[^/]+\/./.test(url), "must have no path: the inbox is served at the root")
    .optional()
    .describe("Where people reach `serve`, for links in cards"),
  people: peopleSchema.optional(),
  cluster: clusterSchema.optional(),
  desktop: z.boolean().optional().describe("Show cards on the desktop. The default is wherever there is one"),
  sandbox: z.enum(["auto", "required", "off"]).optional().meta({ default: "required" }),
  retention: either([z.literal("forever"), duration], `${DURATION_HINT}, or "forever"`)
    .refine((kept) => kept === "forever" || kept >= 3_600_000, 'must be an hour or longer, or "forever"')
    .optional()
    .describe('How long the bodies, output and files of finished work are kept. The default is "30d"'),
  limits: z
    .strictObject({
      concurrency: limit("concurrency"),
      hops: limit("hops", 0),
      chainRounds: limit("chainRounds"),
      subjectRoundsPerHour: limit("subjectRoundsPerHour"),
      dailyUsd: dollars.optional().meta({ default: DEFAULT_LIMITS.dailyUsd }),
      dailyTokens: limit("dailyTokens"),
    })
    .optional(),
};

export function sourceSchema(use: string, kind: Pick<SourceKind, "settings" | "secretKeys">) {
  return z.strictObject({ use: z.literal(use), ...shapeWithSecretRefs(kind) });
}

export function channelSchema(use: string, kind: Pick<ChannelKind, "settings" | "secretKeys" | "answeredBy">) {
  const { answeredBy } = kind;
  const shape = shapeWithSecretRefs(kind);
  const approvers = (missing: string) =>
    z.array(serviceId, { error: ({ input }) => (input === undefined ? missing : undefined) }).min(1);
  if (answeredBy === "presser")
    shape.approvers = approvers("is missing. List the ids of those who may press its buttons");
  if (answeredBy === "reader") {
    shape.approvers = approvers('is missing. Name the one person who reads this topic, such as ["ann"]').refine(
      (names) => names.length <= 1,
      "must be one name, because the service does not say who pressed. Give each person a channel",
    );
  }
  return z.strictObject({ use: z.literal(use), ...shape });
}

export function agentSchema(use: string, { options }: Pick<AgentKind, "options">) {
  return z.strictObject({ use: z.literal(use), env: environment.optional(), paths: paths.optional(), ...options });
}

/** The schema of a rules file in its full form. The caller supplies the schemas of the entries. */
export function fileSchema<Part extends z.ZodType>(source: Part, agent: Part, channel: Part, rule: Part) {
  return z.strictObject({
    $schema: z.string().optional(),
    ...settingsShape,
    sources: z.record(text, source).optional(),
    agents: z.record(text, agent).optional(),
    channels: z.record(text.max(100), channel).optional(),
    rules: z.array(rule).optional(),
  });
}
