import { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import { packageFile } from "../system/package.js";
import { codeOf } from "../text/errors.js";
import { maskedErrorMessage } from "../text/failures.js";
import { isRecord } from "../text/json.js";
import type * as Api from "./api.js";
import { callPlugin } from "./calls.js";
import type { Definition } from "./definitions.js";

/** The name of the global symbol under which an install's stand-in for `autoloop/plugin` finds the real module. */
export const API_SYMBOL = "autoloop.plugin";

/** Emits `change` when a plugin's `fault` appears or goes. */
export const pluginFaults = new EventEmitter<{ change: [] }>().setMaxListeners(0);

/**
 * Loads the running install's `autoloop/plugin`. Its classes are not those of the bundled programs, so a plugin's
 * errors must be compared with these.
 */
export function pluginApi(): typeof Api {
  const file = packageFile("dist/plugin/index.js");
  const api = createRequire(file)(file) as typeof Api;
  Reflect.set(globalThis, Symbol.for(API_SYMBOL), api);
  return api;
}

/** A plugin's code in this process. */
export class LoadedPlugin {
  readonly definitions: Definition[] = [];
  /** Why the plugin cannot be loaded. Node remembers a module's failure, so this lasts as long as the process. */
  readonly loadError?: string;
  /** The latest unexpected error, until the kind that had it works again. */
  fault?: { use?: string; error: string };
  private readonly secrets = new Set<string>();

  constructor(
    readonly name: string,
    file: string,
  ) {
    pluginApi();
    try {
      // `require` also loads ES modules. Unlike `import()`, it works in code that was loaded from bytecode.
      const load = () => definitionsIn(createRequire(file)(file));
      this.definitions = callPlugin(load, (error) => this.noteStray(error));
    } catch (error) {
      const isAsync = codeOf(error) === "ERR_REQUIRE_ASYNC_MODULE";
      this.loadError = isAsync ? "it uses await outside a function" : this.describe(error).split("\nRequire stack:")[0];
    }
  }

  /** Has these values masked in the plugin's errors. */
  conceal(secrets: string[]): void {
    for (const secret of secrets) this.secrets.add(secret);
  }

  describe(error: unknown): string {
    return maskedErrorMessage(error, [...this.secrets]);
  }

  /** Words an unexpected error for a person. */
  blame(error: unknown): string {
    return `the plugin "${this.name}" failed: ${this.describe(error).replace(/\.$/, "")}`;
  }

  /** Records an unexpected error of one of the plugin's kinds, and returns its words. */
  noteFault(error: unknown, use?: string): string {
    this.fault = { use, error: this.blame(error) };
    pluginFaults.emit("change");
    return this.fault.error;
  }

  /** Records an error that no call is waiting for. If no hub will make a notice of it, it is printed. */
  noteStray(error: unknown, use?: string): void {
    const text = this.noteFault(error, use);
    if (pluginFaults.listenerCount("change") === 0) console.error(`warning: ${text}.`);
  }

  noteSuccess(use: string): void {
    if (!this.fault || (this.fault.use ?? use) !== use) return;
    this.fault = undefined;
    pluginFaults.emit("change");
  }
}

/** Reads a module's default export. Compiled CommonJS has it under `default`, as an ES module does. */
function definitionsIn(exported: unknown): Definition[] {
  const given: unknown[] = [isRecord(exported) && "default" in exported ? exported.default : exported].flat();
  const isDefinition = (value: unknown): value is Definition => isRecord(value) && "seam" in value;
  if (given.length > 0 && given.every(isDefinition)) return given;
  throw new Error("its default export must come from defineSource, defineAgent or defineChannel, or be a list of such");
}
