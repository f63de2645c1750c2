import { copyFileSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addPlugin } from "../operations/plugins.js";
import { catalogueFile, pluginsFolder } from "../plugins/catalogue.js";
import type { Definition, Seam } from "../plugins/definitions.js";
import { loadPlugin } from "../plugins/lookup.js";
import type { ServiceSample, WebhookSample } from "../plugins/samples.js";
import { expandPath, Home } from "../system/home.js";
import { messageOf } from "../text/errors.js";
import { AGENT_CONTRACT } from "./agent.js";
import { CHANNEL_CONTRACT } from "./channel.js";
import { checksFor, type Check, type Subject } from "./check.js";
import { POLLER_CONTRACT } from "./poller.js";
import { WEBHOOK_CONTRACT } from "./webhook.js";

export interface CheckResult {
  seam: Seam;
  use: string;
  check: string;
  /** Absent if the check passed. */
  error?: string;
}

type ReadyCheck = { name: string; run(place: Omit<Subject<unknown>, "sample">): Promise<void> };

/** Installs a plugin into a temporary home as `plugin add` would, and runs the contract of each of its kinds. */
export async function* testPlugin(path: string, signal: AbortSignal): AsyncGenerator<CheckResult> {
  const root = mkdtempSync(join(tmpdir(), "autoloop-plugin-"));
  try {
    const installed = new Home(join(root, "installed"));
    const { plugin } = await addPlugin(installed, expandPath(path), signal);
    const loaded = loadPlugin(installed.root, plugin);
    for (const definition of loaded.definitions) {
      const { seam, use } = definition;
      for (const check of checksOf(definition)) {
        signal.throwIfAborted();
        const home = new Home(mkdtempSync(join(root, "home-")));
        copyFileSync(catalogueFile(installed.root), catalogueFile(home.root));
        symlinkSync(pluginsFolder(installed.root), pluginsFolder(home.root));
        const error = await runCheck(check, use, home);
        // An unexpected error fails the check even if autoloop has made up for it.
        const fault = loadPlugin(home.root, plugin).fault?.error ?? loaded.fault?.error;
        yield { seam, use, check: check.name, error: [error, fault].filter(Boolean).join(" ") || undefined };
      }
    }
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

function checksOf(definition: Definition): ReadyCheck[] {
  const ready = <Sample>(contract: Check<Sample>[], sample: Sample | undefined): ReadyCheck[] => {
    const lack = 'The definition has no "sample", which tells the suite how to play the service.';
    if (!sample) return [{ name: "it has a sample", run: () => Promise.reject(new Error(lack)) }];
    return checksFor(contract, sample).map((check) => ({ ...check, run: (place) => check.run({ ...place, sample }) }));
  };
  if (definition.seam === "agent") return ready(AGENT_CONTRACT, definition.sample);
  if (definition.seam === "channel") return ready(CHANNEL_CONTRACT, definition.sample);
  if (definition.polls) return ready(POLLER_CONTRACT, definition.sample as ServiceSample | undefined);
  return ready(WEBHOOK_CONTRACT, definition.sample as WebhookSample | undefined);
}

/** Runs a check and its clean-ups, and returns the first error's message. */
async function runCheck(check: ReadyCheck, use: string, home: Home): Promise<string | undefined> {
  const cleanUps: (() => unknown)[] = [];
  const errors: string[] = [];
  const note = (error: unknown) => errors.push(messageOf(error));
  await check.run({ use, home, onEnd: (cleanUp) => cleanUps.unshift(cleanUp) }).catch(note);
  for (const cleanUp of cleanUps) await Promise.resolve().then(cleanUp).catch(note);
  return errors[0];
}
