import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Overview } from "../views/inbox.js";

export const OverviewContext = createContext<Overview | undefined>(undefined);

/** The state of the whole home, which every page shows some of. */
export function useOverview(): Overview | undefined {
  return useContext(OverviewContext);
}
