import type { AttachRefusal } from "../core/attachments/types.js";
import { match } from "./sentences.js";

export function describeAttachRefusal(refusal: AttachRefusal): string {
  const { task } = refusal;
  const sayInstead = `Write to it instead: autoloop say ${task} "TEXT"`;
  return match(refusal, "cause", {
    "no-session": () => `${task} has no session to open, because its agent has not begun one. ${sayInstead}`,
    undone: () => `The work of ${task} has been undone. Bring it back first: autoloop undo ${task}`,
    worker: ({ worker }) =>
      `The session of ${task} is on the worker ${worker}, where no terminal reaches. ${sayInstead}`,
    "agent-changed": ({ agent }) => `The agent of ${task} is now ${agent}, which has no session yet. ${sayInstead}`,
    attached: ({ holder, by }) =>
      `${by} is attached to ${holder}${holder === task ? "" : `, which shares its session or directory with ${task}`}. Exit there first, or end it: autoloop stop ${holder}`,
    busy: ({ holder }) => `${holder} is running. Wait for it, or stop it first: autoloop stop ${holder}`,
    "directory-kept": ({ holder }) =>
      `${holder} has uncommitted changes in the directory of ${task}. Answer it, or stop it first: autoloop stop ${holder}`,
    "session-passed-on": ({ holder }) =>
      `${holder} carries on with the session of ${task}. Attach to that: autoloop attach ${holder}`,
  });
}

/** The line of an attachment's record for what the person has typed. */
export function describeSpoken(text: string): string {
  return `The person wrote: ${text}`;
}
