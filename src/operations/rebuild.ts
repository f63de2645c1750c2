import { rebuildTables } from "../store/rebuild.js";
import { discardSearchIndex } from "../store/search/file.js";
import { Store } from "../store/store.js";
import { isFile } from "../system/files.js";
import type { Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { WakeFile } from "../hub/engine/wake-file.js";
import { Committer } from "../hub/engine/committer.js";
import { newId } from "../system/ids.js";

/** Rebuilds the state tables, and returns the number of facts. No hub is opened, as a hub would read the damaged tables. */
export async function rebuildHome(home: Home): Promise<number> {
  if (!isFile(home.log)) throw new AutoloopError("refused", `${home.root} has no log, so there is nothing to rebuild.`);
  const store = new Store(home.log);
  const wakeFile = new WakeFile(home.path("wake"), newId());
  try {
    let facts = 0;
    // The rebuild runs in `beforeCommit`, where a failure rolls everything back. A failure inside `commit` would not.
    const beforeCommit = () => {
      facts = rebuildTables(store);
      wakeFile.notify();
    };
    await new Committer(store, { beforeCommit, afterCommit() {} }).commit(() => {});
    discardSearchIndex(home);
    return facts;
  } finally {
    wakeFile.close();
    store.close();
  }
}
