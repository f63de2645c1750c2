import { isWithin } from "../../system/files.js";
import type { Home } from "../../system/home.js";

/** Whether this process was started by the agent of one of the home's rounds. */
export function isInsideRound(home: Home): boolean {
  return isWithin(process.env.AUTOLOOP_CONTEXT ?? "", home.root);
}
