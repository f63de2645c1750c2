import * as z from "zod";
import type { DeliverSettings, SecretRef } from "../core/rules/rule.js";
import { asText } from "../text/json.js";
import { either, positiveDuration, secretValue, text, webUrl } from "../text/schema.js";
import type { ConfigEntry } from "./document.js";

const FORGES = new Map<unknown, DeliverSettings["forge"]>([
  ["github", "github"],
  ["gitea", "gitea"],
  ["forgejo", "gitea"],
  ["gitlab", "gitlab"],
]);

const options = z.strictObject({
  forge: z
    .enum(["github", "gitea", "forgejo", "gitlab"])
    .optional()
    .describe("This, the token and apiUrl are by default those of the rule's source"),
  token: secretValue.min(1).optional(),
  apiUrl: webUrl.optional(),
  repo: text
    .regex(/^[\w.-]+(\/(?!\.\.?(\/|$))[\w.-]+)+$/, 'must be a name such as "acme/app"')
    .optional()
    .describe("By default, the one in the remote's address"),
  fork: text
    .regex(/^\w[\w./-]*$/, 'must be the name of a git remote, such as "fork"')
    .optional()
    .describe("The git remote of your fork, to push to instead of the repository itself"),
  sign: z.boolean().optional().describe("Sign the task's commits with your git's signing key before they are pushed"),
  merge: z.enum(["squash", "merge", "rebase"]).default("squash"),
  checks: z.boolean().default(true).describe("Wait for green checks. Turn it off for a repository that has none"),
  every: positiveDuration.prefault("30s").describe("How often to look at the pull request"),
  timeout: positiveDuration.prefault("1h").describe("How long checks, and then the health URL, may take"),
  health: text
    .regex(/^https?:\/\/[^\s@]+$/, "must be an address with no password")
    .optional()
    .describe("After the merge, wait until this address shows the merged commit"),
});

export const deliverSchema = either([z.literal("pr"), options], '"pr" or an object').describe(
  "Carry verified commits to a pull request and its merge",
);

/** Compiles a rule's `deliver`. The forge, token and address default to those of the rule's `source`. */
export function compileDeliver(
  given: z.output<typeof deliverSchema>,
  source: Record<string, unknown>,
  entry: ConfigEntry,
  makeRef: (value: string) => SecretRef,
): DeliverSettings | undefined {
  const { every: everyMs, timeout: timeoutMs, ...own } = given === "pr" ? options.parse({}) : given;
  const report = (message: string) => entry.report(["deliver"], message);
  const forge = FORGES.get(own.forge ?? source.use);
  // The source's token is used only with the source's own server, so that it is never sent to another.
  const inherited = forge === FORGES.get(source.use) && own.apiUrl === undefined ? source : {};
  const [token, apiUrl] = [own.token ?? asText(inherited.token), own.apiUrl ?? webUrl.safeParse(inherited.apiUrl).data];
  const { verify, workspace, access } = entry.fields;

  if (verify === undefined) report('needs "verify": only work that has passed it is pushed');
  const obstacle = access === "read" ? '"access": "read"' : '"workspace": "in-place"';
  if (workspace === "in-place" || access === "read") report(`needs a clone to commit in. Remove ${obstacle}`);
  const example = '{"forge": "github", "token": "env:GITHUB_TOKEN"}';
  if (!forge) return report(`needs a forge, and the rule's source is none. Write ${example}`);
  if (token === undefined) return report('needs a "token", here or in the rule\'s source');
  if (forge === "gitea" && apiUrl === undefined)
    return report('needs "apiUrl", such as "https://git.example.com/api/v1"');
  if (forge !== "gitlab" && own.repo?.split("/")[2])
    return report('has a "repo" in nested groups, which only GitLab has');
  // Git is given the token only for the server at `apiUrl`, and takes none to mean GitHub.
  const server = apiUrl ?? (forge === "gitlab" ? "https://gitlab.com/api/v4" : undefined);
  return { ...own, forge, token: makeRef(token), apiUrl: server, everyMs, timeoutMs };
}
