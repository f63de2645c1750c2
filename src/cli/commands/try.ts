import { createInterface } from "node:readline/promises";
import { installedAgent } from "../../agents/kinds.js";
import { loadDemoRule } from "../../operations/demo.js";
import type { InternalHub } from "../../hub/internal-hub.js";
import { AutoloopError } from "../../text/errors.js";
import type { CardView } from "../../views/items.js";
import type { Cli } from "../cli.js";
import { showCard } from "../show/card.js";
import { dim } from "../terminal.js";
import { printOutcome, workUntilIdle } from "../work.js";

export async function tryIt(cli: Cli, { agent }: { agent?: string }): Promise<number> {
  const { out } = cli;
  const hub = await cli.openToChange("own");
  const rule = await loadDemoRule(hub.engine, agent);
  if (!cli.json) introduce(cli, agent);

  let after = hub.engine.store.log.lastSeq();
  const receipt = await hub.run(rule);
  for (;;) {
    const work = await workUntilIdle(cli, hub, after, true);
    const card = work.cards.find(({ kind }) => kind === "question");
    if (card && !cli.json)
      out.line(dim("The agent has exited. Its question is a row in the log, and can wait for days."));
    after = hub.engine.store.log.lastSeq();
    if (card && out.isLive && process.stdin.isTTY && !cli.json && (await askAtTerminal(cli, hub, card))) continue;

    const exitCode = printOutcome(cli, work, receipt);
    if (!cli.json && work.results.every(({ state }) => state === "done")) {
      out.line();
      cli.suggest("The whole story", "why", receipt.id);
      cli.suggest("A task of your own, in a git repository", "do", "TEXT");
      cli.suggest("A ready job", "add");
      cli.suggest("A rule of your own", "init");
    }
    return exitCode;
  }
}

function introduce(cli: Cli, agent: string | undefined): void {
  cli.out.line("An event starts an agent. It asks and exits. Your answer resumes its session.");
  if (agent === undefined) {
    cli.out.line(dim("This demo agent is a script: it uses no model and costs nothing."));
    const installed = installedAgent(process.cwd());
    if (installed) cli.suggest(`To use your own ${installed}`, "try", "--agent", installed);
  }
  cli.out.line();
}

/** Asks a card's question at the terminal. Returns false if the person quits without answering, which leaves it open. */
async function askAtTerminal(cli: Cli, hub: InternalHub, card: CardView): Promise<boolean> {
  cli.out.line();
  showCard(cli, card);
  const reader = createInterface({ input: process.stdin, output: process.stdout, prompt: "Your answer: " });
  reader.on("SIGINT", () => reader.close()).prompt();
  try {
    for await (const line of reader) {
      const typed = line.trim();
      const isOption =
        /^(position:|label:)?\d+$/.test(typed) ||
        card.options.some((label) => label.toLowerCase() === typed.toLowerCase());
      try {
        await hub.answer(card.id, isOption ? { option: typed } : { text: typed });
        return true;
      } catch (error) {
        if (!(error instanceof AutoloopError) || error.kind !== "refused") throw error;
        const isOpen = hub.why(card.id).card?.state === "open";
        cli.out.line(isOpen ? "Type an option's number, or your own words." : error.message);
        if (!isOpen) return true;
        reader.prompt();
      }
    }
    return false;
  } finally {
    reader.close();
    cli.out.line();
  }
}
