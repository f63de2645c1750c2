const STEP_MS = 1000;

/**
 * Calls back after this much time awake. It counts steps instead of reading a clock, so a night with the lid
 * closed is one step. Returns the function that cancels it.
 */
export function afterTimeAwake(durationMs: number, callback: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (remainingMs: number) => {
    const stepMs = Math.min(remainingMs, STEP_MS);
    timer = setTimeout(() => (remainingMs > stepMs ? wait(remainingMs - stepMs) : callback()), stepMs);
  };
  wait(durationMs);
  return () => clearTimeout(timer);
}
