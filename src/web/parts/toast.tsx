import { useEffect } from "preact/hooks";
import { messageOf } from "../../text/errors.js";
import { hrefOf } from "../place.js";
import { Shared, useShared } from "../shared.js";

const SHOWN_MS = 8000;

export const toast = new Shared<{ text: string; link?: string } | undefined>(undefined);

/** Does what a button asks, and says so if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => toast.set({ text: messageOf(error) }));
}

export function Toast() {
  const shown = useShared(toast);
  useEffect(() => {
    const timer = shown && setTimeout(() => toast.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" role="status">
      {shown && (
        <p>
          {shown.text} {shown.link && <a href={hrefOf(shown.link)}>Open {shown.link}</a>}
        </p>
      )}
    </div>
  );
}
