import { prepareAutoPattern } from "../config/always.js";
import { listRulesFiles } from "../config/files.js";
import type { CardId } from "../core/ids.js";
import { exactPattern } from "../gate/patterns.js";
import { AutoloopError, messageOf } from "../text/errors.js";
import type { Engine } from "./engine.js";

/** Checks that an approval can be made a standing one before it is given. The function returned saves it. */
export async function prepareAlways(
  engine: Engine,
  id: CardId,
  option: unknown,
  edit?: string,
): Promise<(() => Promise<void>) | undefined> {
  const card = engine.store.state.find("cards", id);
  // Answering it will say what is wrong.
  if (card?.state !== "open") return undefined;
  if (card.topic.kind !== "approval" || card.topic.proposal.step || !/^(1|approve)$/i.test(String(option))) {
    throw new AutoloopError("usage", "--always goes only with approving a command.");
  }
  const write = prepareAutoPattern(
    listRulesFiles(engine.home),
    card.rule ?? "",
    exactPattern(edit ?? card.topic.proposal.command),
  );
  return async () => {
    try {
      write();
    } catch (error) {
      throw new AutoloopError(
        "refused",
        `${id} is approved, but that could not be saved to the rule: ${messageOf(error)}.`,
      );
    }
    await engine.reloadRules();
  };
}
