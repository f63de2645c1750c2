import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hmac } from "./senders.js";
import { ROOT, SECRET } from "./world.js";

export const LINEAR = join(ROOT, "examples/linear-plugin");
export const pluginFile = (name) => join(ROOT, "test/support/plugins", name);

/** Writes a copy of a test plugin with each of `edits`, a pair of texts, replaced. */
export function editedPlugin(world, name, ...edits) {
  let source = readFileSync(pluginFile(name), "utf8");
  for (const [before, after] of edits) {
    if (!source.includes(before)) throw new Error(`${name} has no ${before}`);
    source = source.replace(before, after);
  }
  return world.write(join(world.root, name), source);
}

/** A source plugin with a token. `body` is the body of its `parse`, and `top` runs when it is loaded. */
export function tokenPlugin({
  use = "tracker",
  body = 'return [{ type: "poke", data: readJson(request) }];',
  top = "",
} = {}) {
  return `import { defineSource, readJson, tokenAuth, z } from "autoloop/plugin";
    ${top}
    export default defineSource({
      apiVersion: 1, use: "${use}", settings: z.object({ key: z.string(), depth: z.int().optional() }), secretKeys: ["key"],
      open: ({ key }) => ({ hook: { findAuthError: tokenAuth(key), parse(request) { ${body} } } }),
    });`;
}

export function linearRequest({ data = {}, ...fields } = {}, secret = SECRET) {
  const issue = { id: "9a7e", identifier: "ENG-7", title: "No colour", state: { type: "unstarted" }, ...data };
  const body = JSON.stringify({
    type: "Issue",
    action: "create",
    data: issue,
    webhookTimestamp: Date.now(),
    ...fields,
  });
  return { headers: { "content-type": "application/json", "linear-signature": hmac(secret, body) }, body };
}
