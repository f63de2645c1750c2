import { loadedSources } from "../../core/rules/queries.js";
import type { DeliverSettings } from "../../core/rules/rule.js";
import type { State } from "../../core/state.js";
import { findAgentWorkTree, usersGit } from "../../git/repository.js";
import { realPath } from "../../system/files.js";
import { AutoloopError } from "../../text/errors.js";
import { asText } from "../../text/json.js";
import { gitOriginOf } from "../../workspace/remote.js";
import type { Deps } from "../engine/capabilities.js";
import { compileDefaults } from "./default-rule.js";
import { PUBLIC_FORGES } from "./public-forges.js";

/**
 * Finds how work in a repository gets to a pull request: as a rule already delivers from there, or through a source
 * on the host of `origin`, or through a public forge's usual variable.
 */
export async function findDelivery(
  { store, machine, home }: Deps<"store" | "machine" | "home">,
  directory: string,
): Promise<{ deliver: DeliverSettings; base?: string }> {
  const top = findAgentWorkTree(directory);
  for (const { rule } of store.state.activeRules())
    if (rule.deliver && rule.cwd && !rule.host && findAgentWorkTree(realPath(rule.cwd)) === top)
      return { deliver: rule.deliver, base: rule.clone?.base };

  const address = await usersGit(directory).find("config", "--get", "remote.origin.url");
  if (address === undefined)
    throw refusal(`${top} has no remote "origin" to push to. Add one with \`git remote add origin URL\``);
  const host = hostOf(address);
  const source = findSourceOn(store.state, host);
  if (source) return withDefaults(source);

  const known = PUBLIC_FORGES.find((each) => each.host === host);
  if (!known) {
    const example = '{"use": "gitea", "apiUrl": "https://HOST/api/v1", "token": "env:GITEA_TOKEN", …}';
    const fix = `Declare it under "sources" in the rules, as ${example}, or borrow a rule that delivers with --rule`;
    throw refusal(`autoloop does not know which forge is at ${host ?? 'the address of "origin"'}. ${fix}`);
  }
  const token = known.variables.map((name) => `env:${name}`).find((ref) => machine.secrets.resolve(ref));
  if (token !== undefined) return withDefaults({ ...known, token });
  throw refusal(`there is no token for ${host}. Add the line ${known.variables[0]}=… to ${home.path("secrets.env")}`);
}

function findSourceOn(state: State, host: string | undefined) {
  for (const { use: forge, isForge, secrets, options } of loadedSources(state)) {
    const apiUrl = asText(options.apiUrl);
    const own = apiUrl ? hostOf(gitOriginOf(apiUrl)) : PUBLIC_FORGES.find((each) => each.forge === forge)?.host;
    if (isForge && secrets.token && host !== undefined && own === host) return { forge, apiUrl, token: secrets.token };
  }
  return undefined;
}

function withDefaults({ forge, apiUrl, token }: { forge: string; apiUrl?: string; token: string }) {
  const { deliver, clone } = compileDefaults({ verify: "true", deliver: { forge, apiUrl, token: "env:TOKEN" } });
  if (!deliver) throw new Error("A rule with `deliver` compiled to one without");
  return { deliver: { ...deliver, token }, base: clone?.base };
}

/** The host in a URL, or in an address such as `git@github.com:acme/app`. A path on this machine has none. */
function hostOf(address: string): string | undefined {
  const host = /^(?:\w+:\/\/(?:[^/]*@)?([\w.-]+)|(?:[^/@:]+@)?([\w.-]+):(?!\/\/))/.exec(address);
  return (host?.[1] ?? host?.[2])?.toLowerCase().replace(/^(ssh|www)\./, "");
}

function refusal(reason: string): AutoloopError {
  return new AutoloopError("refused", `The work could not be delivered, so no task was started: ${reason}.`);
}
