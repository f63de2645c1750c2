#!/usr/bin/env node
// The entry point of `autoloop`. The rest is in main.ts, so that it can be loaded from cached bytecode.
import { useCodeCache } from "../system/code-cache.js";
import { findPlatformProblem } from "../system/platform.js";

const problem = findPlatformProblem();
if (problem) {
  console.error(problem);
  process.exit(1);
}
useCodeCache();
void import("./main.js");
