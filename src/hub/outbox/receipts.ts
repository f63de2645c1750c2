import type { PressReceipt } from "../../channels/channel.js";
import { AutoloopError } from "../../text/errors.js";
import { escapeHiddenCharacters } from "../../text/hidden-characters.js";
import { shorten } from "../../text/phrases.js";

const MAX_RECEIPT_LENGTH = 500;

export function refuse(text: string): PressReceipt {
  return { isAccepted: false, text: escapeHiddenCharacters(shorten(text, MAX_RECEIPT_LENGTH)) };
}

/** Words a command's result or refusal for a chat. A failure to store is thrown, so that the service delivers again. */
export async function receiptOf<Result>(
  command: Promise<Result>,
  describe: (result: Result) => string,
): Promise<PressReceipt> {
  try {
    return { ...refuse(describe(await command)), isAccepted: true };
  } catch (error) {
    if (!(error instanceof AutoloopError) || error.kind === "storage") throw error;
    return refuse(error.message);
  }
}
