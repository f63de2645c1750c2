import { installedAgent } from "../../agents/kinds.js";
import { realPath } from "../../system/files.js";
import { defaultBranchOf, originOf } from "./checkout.js";
import { forgeAt, locateOn } from "./forges.js";
import { repositoryAt } from "./kinds.js";
import { guessCommands } from "../../workspace/projects/commands.js";

type Guess = (directory: string, forge?: string) => string | undefined | Promise<string | undefined>;

/** The ways to guess a value from the job's directory and this machine, by the name that a template uses. */
export const GUESSES = {
  here: () => process.cwd(),
  agent: installedAgent,
  forge: async (directory) => forgeAt((await originOf(directory)) ?? ""),
  async repository(directory, forge = "github") {
    const origin = (await originOf(directory)) ?? "";
    return forge === "github" ? repositoryAt(origin) : locateOn(forge, origin).repo;
  },
  apiUrl: async (directory, forge = "github") => locateOn(forge, (await originOf(directory)) ?? "").apiUrl,
  branch: (directory) => defaultBranchOf(realPath(directory)),
  tests: (directory) => guessCommands(realPath(directory)).test,
  setup: (directory) => guessCommands(realPath(directory)).setup,
} satisfies Record<string, Guess>;

export const GUESS_NAMES = Object.keys(GUESSES) as (keyof typeof GUESSES)[];
