import { existsSync } from "node:fs";
import { expandPath } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";

export type PluginSpec =
  | { from: "registry"; spec: string }
  | { from: "git"; spec: string; url: string; ref?: string }
  | { from: "path"; spec: string };

const PACKAGE_NAME = /^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/i;
const GIT_URL = /^(git\+(https?|ssh|file):\/\/|(git|ssh):\/\/|[\w.-]+@[\w.-]+\.[\w-]+:|https?:\/\/(?!.*\.tgz$))/;
const VERSION_RANGE = /^[\w^~<>=*][\w .^~<>=*|+-]*$/;

/** Works out whether `given` is a package's name, a git URL or a path. Anything else that npm would take is refused. */
export function parseSpec(given: string): PluginSpec {
  const address = given.replace(/^github:(?=[\w.-]+\/[\w.-]+(#|$))/, "https://github.com/");
  if (GIT_URL.test(address)) {
    const [url = "", ref] = address.replace(/^git\+/, "").split("#");
    if (ref !== undefined && !/^\w[\w./+-]*$/.test(ref)) throw usage(`${quoted(ref)} is no branch, tag or commit.`);
    return { from: "git", spec: withoutPassword(given), url, ref };
  }
  const path = expandPath(given);
  // A misspelt file must not become a stranger's package, so one that is named like a file needs its version.
  if (/^[./~]|^[^@][^:]*\/|\.([cm]?js|tgz)$/.test(given) && !given.includes("://")) {
    if (!existsSync(path)) throw usage(`${path} does not exist.`);
    return { from: "path", spec: path };
  }
  const [, name = "", range = "latest"] = /^(@?[^@]+)(?:@(.*))?$/s.exec(given) ?? [];
  if (!PACKAGE_NAME.test(name) || !VERSION_RANGE.test(range) || /\.(tgz|tar|gz)$/.test(range))
    throw usage(`${quoted(withoutPassword(given))} is not a package's name, a git URL or a path.`);
  checkName(name);
  // Guessing wrongly would run a stranger's package of that name.
  if (existsSync(path)) throw usage(`Write ./${given} for the path, or ${name}@latest for the package on npm.`);
  return { from: "registry", spec: given };
}

/** Throws unless a plugin may have this name. */
export function checkName(name: string): void {
  if (!PACKAGE_NAME.test(name) || name.length > 214)
    throw usage(`${quoted(name)} cannot be a plugin's name. Use letters, digits, ".", "-" and "_".`);
  if (name.toLowerCase() === "autoloop")
    throw usage('A plugin cannot be named "autoloop". The package of that name on npm is somebody else\'s.');
}

/** Removes the user and password, often a token, from each web address in a text. */
export function withoutPassword(text: string): string {
  return text.replaceAll(/(?<=https?:\/\/)[^\s/]*@/g, "");
}

function usage(message: string): AutoloopError {
  return new AutoloopError("usage", message);
}
