import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../text/errors.js";
import { get, revision } from "./api.js";

export interface Query<Data> {
  data?: Data;
  error?: string;
}

/** What a path below /api gives, kept up to date. With a `version`, it is read again only when that changes. */
export function useQuery<Data>(path: string, version?: string): Query<Data> {
  const [result, setResult] = useState<Query<Data> & { path: string }>();
  useEffect(() => {
    let [isWanted, isRead] = [true, false];
    const load = oneAtATime(async () => {
      if (!isWanted || (isRead && version !== undefined)) return;
      try {
        const data = await get<Data>(path);
        isRead = true;
        if (isWanted) setResult({ path, data });
      } catch (error) {
        // What was shown stays while the server is away.
        if (isWanted) setResult((last) => ({ ...(last?.path === path && last), path, error: messageOf(error) }));
      }
    });
    load();
    const stop = revision.listen(load);
    return () => {
      isWanted = false;
      stop();
    };
  }, [path, version]);
  return result?.path === path ? result : {};
}

/** Calls that come while `work` runs become one more run after it, so a slow link never has a queue of them. */
export function oneAtATime(work: () => Promise<void>): () => void {
  let [isRunning, isDue] = [false, false];
  const run = () => {
    isDue = isRunning;
    if (isRunning) return;
    isRunning = true;
    void work().finally(() => {
      isRunning = false;
      if (isDue) run();
    });
  };
  return run;
}
