import type { RulesProblem } from "../core/rules/settings.js";
import type { UnmetRequirement } from "../core/rounds/workspace.js";
import { quoted } from "../text/phrases.js";
import type { NoticeTopic } from "../core/cards/topics.js";
import { shellJoin } from "../text/shell.js";
import { sentences, match, lines, type CardText } from "./sentences.js";

export const WITHOUT_SANDBOX =
  'To go on without one, set "sandbox": "off" in rules.json. Agents can then read and write all that you can';

/** Says what this machine lacks to start a round, and how to fix that. */
export function describeUnmetRequirement(lack: UnmetRequirement): string {
  const { name, fix } = lack;
  return match(lack, "what", {
    sandbox: () => [`the rules require a sandbox, but ${name}`, fix, WITHOUT_SANDBOX].filter(Boolean).join(". "),
    gate: () =>
      sentences(
        `${describeUngated(name)}, so it gets no work.`,
        `Install another version, such as the tested one: \`${fix}\`.`,
        "If an option, a wrapper or a policy makes it skip approvals, remove that. `autoloop doctor` checks it again",
      ),
    permission: () => `${name} is not executable. Run chmod +x on it`,
    "task-directory": () => `the directory ${name}, in which the task began, is gone. Put it back, or stop the task`,
    program: () =>
      /^[^/]+ /.test(name)
        ? `the program ${quoted(name)} was not found. In a list, each argument is an item of its own`
        : `the program ${quoted(name)} was not found. Install it, or give its full path in the agent's definition`,
    directory: () => `the directory ${name} does not exist. Create it, or correct the rule's "cwd"`,
    skill: () => `the skill ${quoted(name)} was not found. Install it, or set "skill" to the path of its SKILL.md`,
    plugin: () => name,
    secret: () => `${name} is not set here. Export it, or add it to secrets.env in autoloop's home`,
    function: () => `the agent ${quoted(name)} is a function, so only the program that defines it can run it`,
  });
}

export function describeProblem({ file, line, column, message }: RulesProblem): string {
  return `${[file, line, column].filter((part) => part !== undefined).join(":")}: ${message}`;
}

/** Says how many of a rule's latest tasks have failed in a row. */
export function describeFailures(count: number): string {
  return count > 1 ? `failed ${count} times in a row` : "last task failed";
}

export function nameInstalled(argv: string[], version: string | undefined): string {
  return `${shellJoin(argv)} (version ${version ?? "unknown"})`;
}

export function installCommand({ npm, tested }: { npm: string; tested: string }): string {
  return `npm install --global ${npm}@${tested}`;
}

export function describeUngated(program: string): string {
  return `${program} ran a command that needs approval without asking, in a check against a scripted model`;
}

/** Words the notice that an agent's proof, the check of its CLI against a scripted model, was inconclusive. */
export function describeUnproved({ agent, program, cause }: NoticeTopic & { about: "unproved" }): CardText {
  return {
    title: `The check of ${agent} was inconclusive`,
    text: lines(
      `${program} was checked against a scripted model. ${cause}.`,
      "The check's red call did not run, so work goes on. `autoloop doctor` checks again.",
    ),
  };
}
