import { onTestFinished } from "vitest";
import { Home } from "../../src/system/home.js";
import { createWorld } from "./world.js";

/** What a contract's check runs on, for a built-in kind. */
export function subjectOf(use, sample?) {
  return { use, sample, home: new Home(createWorld().home), onEnd: (cleanUp) => onTestFinished(cleanUp) };
}
