import { expect } from "vitest";

export const RETRY_AFTER_S = 2;
export const WITH_MARKUP_READ = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** What an app would make a link or a mention of, in text that it is free to read. */
export function liveIn(text) {
  return text.match(/https?:\/\/\S+|\bwww\.\w+|\w\.com\b|@\w+/g) ?? [];
}

/**
 * What every fake service keeps: the messages as a person would see them, each `{id, text, buttons, link, live}`.
 * `live` lists what the service would turn into a link, a mention or markup.
 */
export function createChat() {
  const chat = {
    messages: [],
    /** What the service said to whoever pressed. */
    told: [],
    isThrottling: false,
    retryAfterMs: RETRY_AFTER_S * 1000,
    throttle: () => (chat.isThrottling = true),
    takeThrottle: () => chat.isThrottling && !(chat.isThrottling = false),
    add(message) {
      const id = chat.messages.length + 1;
      chat.messages.push({ id, buttons: [], edits: 0, ...message });
      return id;
    },
    edit(id, message) {
      const old = chat.messages[id - 1];
      if (old) chat.messages[id - 1] = { id: old.id, buttons: [], edits: old.edits + 1, ...message };
      return old;
    },
    async nextTold(act) {
      const before = chat.told.length;
      await act();
      await expect.poll(() => chat.told.length).toBeGreaterThan(before);
      return chat.told[before];
    },
  };
  return chat;
}
