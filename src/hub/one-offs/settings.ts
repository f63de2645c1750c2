import type { OneOffSettings } from "../../core/one-offs/types.js";
import { agentOf, type Agent, type Rule } from "../../core/rules/rule.js";
import { realPath } from "../../system/files.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { guessCommands } from "../../workspace/projects/commands.js";
import type { ProjectCommands } from "../../workspace/projects/files.js";
import type { Deps } from "../engine/capabilities.js";
import { defaultAgent, namedAgent } from "./agent.js";
import { findDelivery } from "./delivery.js";
import { chooseDirectory, findCloneBase, findProjectFolder } from "./workplace.js";

type SettingsDeps = Deps<"store" | "machine" | "home">;

type Settings = OneOffSettings & { agent?: Agent };

/** What a person chooses for a one-off task. `false` asks for no such command. */
export interface Choices {
  to?: string;
  cwd?: string;
  setup?: string | false;
  verify?: string | false;
  inPlace?: boolean;
  deliver?: boolean;
}

/** Works out the settings of a task that borrows no rule, and guesses what the person has not chosen. */
export async function ownSettings(deps: SettingsDeps, choices: Choices): Promise<Settings> {
  const { to, cwd, setup, verify } = choices;
  const agent = to === undefined ? defaultAgent(deps) : namedAgent(deps, to);
  // A function agent runs in its own program, so it needs no directory and cannot have a clone.
  const isFunction = agent.program === undefined;
  if (isFunction && cwd === undefined) return finish(deps, { agent, verify: verify || undefined }, choices);

  const here = chooseDirectory(deps.home, cwd);
  // A command that the person typed is meant for the directory that they typed it in.
  const directory = cwd !== undefined || setup || verify ? here : findProjectFolder(here);
  const base = choices.inPlace || isFunction ? undefined : await findCloneBase(directory);
  const guessed: ProjectCommands = guessCommands(directory);
  const clone = base === undefined ? undefined : { base, copy: [], setup: guessed.setup };
  return finish(deps, { agent, cwd: directory, clone, verify: (verify ?? guessed.test) || undefined }, choices);
}

/** Works out the settings in which a task differs from the rule that it borrows. */
export async function borrowedSettings(deps: SettingsDeps, rule: Rule, choices: Choices): Promise<Settings> {
  const { to, cwd, verify, inPlace, deliver } = choices;
  if (rule.host !== undefined && ((to ?? cwd) !== undefined || (deliver && !rule.deliver)))
    throw usage(`Rule ${quoted(rule.name)} runs on ${rule.host}, so --to, --cwd and --deliver cannot change it`);
  const settings: Settings = {
    agent: to === undefined ? undefined : namedAgent(deps, to),
    cwd: cwd === undefined ? undefined : chooseDirectory(deps.home, cwd),
    verify: verify === false ? null : verify,
    clone: inPlace ? null : undefined,
    // Only verified commits of a clone are delivered, and the rule's forge is that of the rule's own directory.
    deliver: inPlace || verify === false || cwd !== undefined ? null : undefined,
  };
  if ((settings.agent ?? agentOf(rule)).program && (settings.cwd ?? rule.cwd) === undefined)
    throw usage(`Rule ${quoted(rule.name)} has no directory for that agent to work in. Name one with --cwd`);
  if (settings.agent && !settings.agent.program && rule.clone && !inPlace)
    throw usage(`A function cannot work in the clone of rule ${quoted(rule.name)}. Choose another agent, or inPlace`);
  return finish(deps, settings, choices, rule);
}

/** Adds the chosen set-up and delivery, which both need a clone. */
async function finish(deps: SettingsDeps, given: Settings, choices: Choices, rule?: Rule) {
  const settings = { ...given };
  const { cwd = rule?.cwd, verify = rule?.verify, deliver = rule?.deliver } = settings;
  let { clone = rule?.clone } = settings;
  const needsClone = (option: string) =>
    usage(`${option} needs a clone, so it goes only with a git repository that has a commit, and not with --in-place`);

  if (choices.deliver && !deliver) {
    if (!clone || cwd === undefined || rule?.access === "read") throw needsClone("--deliver");
    if (!verify) throw usage("--deliver pushes only work that has passed its tests. Name their command with --verify");
    const found = await findDelivery(deps, realPath(cwd));
    clone = settings.clone = { ...clone, base: found.base };
    settings.deliver = found.deliver;
  }
  if (choices.setup && !clone) throw needsClone("--setup");
  if (choices.setup !== undefined && clone) settings.clone = { ...clone, setup: choices.setup || undefined };
  return settings;
}

function usage(message: string): AutoloopError {
  return new AutoloopError("usage", `${message}.`);
}
