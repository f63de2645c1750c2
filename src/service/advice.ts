import { Secrets } from "../config/secrets.js";
import type { RuleSet, SecretRef } from "../core/rules.js";
import { variablesOf } from "../hub/machine.js";
import type { Home } from "../system/home.js";
import { onlyInShell, withheldProxies } from "./environment.js";
import type { Manager, Service } from "./service.js";

/** Every value that this machine needs. A rule with a host finds its own on the worker. */
export function refsOf({ rules, sources, channels = [], settings }: RuleSet): SecretRef[] {
  const ofConnectors = [...sources, ...channels].map(({ secrets }) => secrets);
  const ofRules = rules.flatMap((rule) => (rule.host === undefined ? variablesOf(rule).map(([, ref]) => ref) : []));
  const others = [...ofConnectors, ...sources.map(({ env = {} }) => env)].flatMap((refs) => Object.values(refs));
  return [...new Set([...ofRules, ...others, ...(settings.cluster?.apiKey ? [settings.cluster.apiKey] : [])])];
}

/** What works from this shell, and will not work in the service. */
export async function serviceWarnings(
  home: Home,
  manager: Manager,
  service: Service,
  ruleSet: RuleSet,
): Promise<string[]> {
  const env = { ...manager.environment(), ...service.env };
  const lost = await onlyInShell(refsOf(ruleSet), new Secrets(home), env);
  const hasLoginHere =
    ruleSet.rules.some(({ agents }) => agents.some(({ use }) => use === "claude")) &&
    process.env.CLAUDE_CODE_OAUTH_TOKEN &&
    !refsOf(ruleSet).includes("env:CLAUDE_CODE_OAUTH_TOKEN");
  const hooks = ruleSet.sources.filter(({ polls }) => !polls).map(({ name }) => name);
  const secretsFile = home.path("secrets.env");
  return [
    ...lost.map(
      (name) => `${name} is set only in this shell, and the service does not get it. Add it to ${secretsFile}.`,
    ),
    ...(hasLoginHere
      ? [
          `CLAUDE_CODE_OAUTH_TOKEN is a secret, so the service does not get it. Add it to ${secretsFile}, and name it in the agent's "env".`,
        ]
      : []),
    ...withheldProxies()
      .filter((name) => !(name in env))
      .map((name) => `${name} holds a login, so the service does not get it. Set it in ${manager.name} yourself.`),
    ...(service.mode === "timer" && hooks.length > 0
      ? [`A timer opens no port, so no webhook reaches ${hooks.join(", ")}. Leave --timer out to take them.`]
      : []),
  ];
}
