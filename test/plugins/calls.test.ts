import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { awaitPlugin, callPlugin, outsidePlugin } from "../../src/plugins/calls.js";

const never = () => new Promise(() => {});
const ignore = () => {};

test("a loop that never ends is interrupted", () => {
  const spin = () => {
    for (;;);
  };
  expect(() => callPlugin(spin, ignore, 50)).toThrow("still busy");
  expect(callPlugin(() => 7, ignore)).toBe(7);
});

test("a call that never settles fails at its limit, or soon after it is told to end", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ending = new AbortController();
  const calls = [{ timeoutMs: 30_000 }, { signal: ending.signal }, { signal: AbortSignal.abort() }].map((limits) =>
    awaitPlugin(never, ignore, limits).catch(({ message }) => message),
  );
  ending.abort();
  await vi.runAllTimersAsync();
  const deaf = "it did not end when it was told to";
  expect(await Promise.all(calls)).toEqual(["it gave no result within 30 seconds", deaf, deaf]);
});

test("a stray error fails the call that is waiting, and otherwise goes to its handler", async () => {
  const strays = [];
  const note = ({ message }) => strays.push(message);
  const throwLater = (message) =>
    setTimeout(() => {
      throw new Error(message);
    });
  callPlugin(ignore, note);
  await execa("true");
  await expect(awaitPlugin(() => (throwLater("early"), never()), note, { timeoutMs: 10_000 })).rejects.toThrow("early");
  await awaitPlugin(() => void throwLater("late"), note, {});
  await expect.poll(() => strays).toEqual(["late"]);
  callPlugin(() => void Promise.reject(new Error("unawaited")), note);
  await expect.poll(() => strays).toEqual(["late", "unawaited"]);
});

test("autoloop's own error is not blamed on the plugin that called it", () => {
  const [strays, seen] = [[], []];
  const listeners = process.listeners("uncaughtException");
  process.removeAllListeners("uncaughtException").on("uncaughtException", (error) => seen.push(error));
  try {
    const own = outsidePlugin(() => process.emit("uncaughtException", "own"));
    callPlugin(own, (error) => strays.push(error));
  } finally {
    process.removeAllListeners("uncaughtException");
    for (const listener of listeners) process.on("uncaughtException", listener);
  }
  expect([strays, seen]).toEqual([[], ["own"]]);
});
