// The changes of a running round. A hub asks the round's runner, which has the workspace open and runs git in its sandbox.
import { text } from "node:stream/consumers";
import type { WorkspaceReport } from "../core/rounds/workspace.js";
import { parseStored } from "../system/files.js";
import { connectTo, listenAt } from "../system/sockets.js";
import { messageOf } from "../text/errors.js";
import type { Mask } from "../text/mask.js";
import type { TaskWorkspace } from "../workspace/task-workspace.js";
import { truncateDiff } from "./result.js";
import type { RunFolder } from "./run-folder.js";

const MAX_WAIT_MS = 30_000;

export type LiveDiff = Pick<WorkspaceReport, "diff" | "changes"> | { error: string };

/**
 * Answers each connection to the round's diff socket with the task's changes so far. Nothing is read until someone asks.
 * Returns a function that stops this, and waits until the workspace is no longer being read.
 */
export function serveLiveDiff(folder: RunFolder, workspace: TaskWorkspace, mask: Mask): () => Promise<void> {
  let reading: Promise<LiveDiff> | undefined;
  const read = async (): Promise<LiveDiff> => {
    try {
      const { redactSecrets } = await import("../workspace/secret-scan.js");
      const { diff, changes } = mask((await workspace.preview?.()) ?? {});
      return { diff: diff && truncateDiff(await redactSecrets(diff)), changes };
    } catch (error) {
      return { error: mask(messageOf(error)) };
    }
  };
  const listening = listenAt(folder.diffSocket, (socket) => {
    reading ??= read().finally(() => (reading = undefined));
    void reading.then((answer) => socket.end(JSON.stringify(answer)));
    // A round goes on without the socket, for example on a full disk. Its diff then shows when it ends.
  }).catch(() => undefined);
  return async () => {
    (await listening)?.close();
    await reading;
  };
}

/** Asks a round's runner for its changes. Returns `undefined` if no runner on this machine has the workspace open. */
export async function requestLiveDiff(folder: RunFolder): Promise<LiveDiff | undefined> {
  const socket = await connectTo(folder.diffSocket);
  if (!socket) return undefined;
  socket.setTimeout(MAX_WAIT_MS, () => socket.destroy(new Error("its runner did not answer in time")));
  return text(socket).then(
    (answer) => parseStored(answer) as LiveDiff | undefined,
    (error: unknown) => ({ error: messageOf(error) }),
  );
}
