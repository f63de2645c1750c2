import type { Store } from "../../store/store.js";

const listeners = new WeakMap<Store, Map<string, () => void>>();

/** Sets the function that `requestPoll` calls for a source of this hub. */
export function onPollRequest(store: Store, source: string, listener: () => void): void {
  listeners.set(store, (listeners.get(store) ?? new Map<string, () => void>()).set(source, listener));
}

/** Has a source polled before its interval has passed, because a webhook has said that there is news. */
export function requestPoll(store: Store, source: string): void {
  listeners.get(store)?.get(source)?.();
}
