import { constants, copyFileSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CardId } from "../../core/ids.js";
import { RunFolder } from "../../runner/run-folder.js";
import { Store } from "../../store/store.js";
import { isFile, realDirectory, syncFile } from "../../system/files.js";
import { Home, makeFolder } from "../../system/home.js";
import { Roster } from "../../system/roster.js";
import { AutoloopError } from "../../text/errors.js";
import { cardView, type CardView } from "../../views/items.js";
import { SECRET_FILES } from "./contents.js";
import { yieldAndCheckAbort } from "../../system/timers.js";
import { withClockCorrection } from "../../hub/engine/clock-correction.js";
import { writeError } from "./disk.js";
import { readManifest, SNAPSHOT, type BackupManifest } from "./manifest.js";
import { lockIdleHome, swap } from "./swap.js";
import { unpack } from "./unpack.js";

export interface Restored {
  home: string;
  takenAt: string;
  facts: number;
  /** The path to which the replaced home was moved. */
  oldHome?: string;
  /** The home that the backup was taken of, if that was at another path. */
  movedFrom?: string;
  secrets: "backup" | "old-home" | "none";
  /** The cards that the restore opened. */
  cards: CardView[];
}

/**
 * Replaces the home with a backup. The backup is checked and unpacked in a folder beside the home, so an interruption
 * changes nothing until the two renames at the end.
 */
export async function restore(home: Home, backup: string, by: string, signal: AbortSignal): Promise<Restored> {
  if (!realDirectory(backup))
    throw new AutoloopError("refused", `${backup} is not a folder. Name the one that \`backup\` printed.`);
  const manifest = readManifest(backup);
  // This early check refuses a home that is in use before the slow copy, and not after it.
  (await lockIdleHome(home)).release();

  let staged: string | undefined;
  try {
    makeFolder(dirname(home.root));
    staged = mkdtempSync(`${home.root}.restoring-`);
    await unpack(backup, manifest, staged, signal);
    const secrets = manifest.hasSecrets ? "backup" : carrySecrets(home, staged);
    const cards = commitRestore(new Home(staged), manifest, by);
    await yieldAndCheckAbort(signal);

    const lock = await lockIdleHome(home);
    try {
      // Today's roles replace the backup's, so that nobody gets back a role that they have lost since.
      new Roster(home).copyTo(new Roster(new Home(staged)));
      const movedFrom = manifest.home === home.root ? undefined : manifest.home;
      const { takenAt, log } = manifest;
      return { home: home.root, takenAt, facts: log.facts, oldHome: swap(home, staged), movedFrom, secrets, cards };
    } finally {
      lock.release();
    }
  } catch (error) {
    if (staged) rmSync(staged, { recursive: true, force: true });
    throw writeError(error, dirname(home.root), "Nothing was restored.");
  }
}

function carrySecrets(old: Home, staged: string): Restored["secrets"] {
  const present = SECRET_FILES.filter((name) => isFile(old.path(name)));
  for (const name of present) copyFileSync(old.path(name), join(staged, name), constants.COPYFILE_EXCL);
  return present.includes("secrets.env") ? "old-home" : "none";
}

/** Records the restore in the staged log, and returns the cards that this opens. Only then is the log named `log.db`. */
function commitRestore(staged: Home, { takenAt }: BackupManifest, by: string): CardView[] {
  const store = new Store(staged.path(SNAPSHOT));
  let cards: CardView[];
  try {
    const { state } = store;
    const notes = Object.fromEntries(
      state.runningRounds().map((round) => [round.id, new RunFolder(staged.runFolder(round)).readCheckpoint()]),
    );
    const command = { type: "restore-home", by, takenAt: Date.parse(takenAt), notes } as const;
    if (!store.tryWrite((execute) => withClockCorrection(state, execute)(command, Date.now())))
      throw new Error(`${store.file} is locked`);
    const opened = store.appended.flatMap((fact): CardId[] => (fact.type === "card.opened" ? [fact.card] : []));
    cards = opened.map((id) => cardView(state, state.get("cards", id)));
    // This merges the write-ahead log into the file. Closing would too, but it hides a failure, and the rename would
    // then lose facts.
    store.connection.database.pragma("journal_mode = DELETE");
  } finally {
    store.close();
  }
  renameSync(staged.path(SNAPSHOT), staged.log);
  syncFile(staged.root);
  return cards;
}
