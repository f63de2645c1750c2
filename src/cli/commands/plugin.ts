import { addPlugin, listPlugins, removePlugin } from "../../operations/plugins.js";
import { readRules } from "../../operations/rules.js";
import type { KindRecord } from "../../plugins/catalogue.js";
import { quoted } from "../../text/phrases.js";
import { abortOnInterrupt, type Cli } from "../cli.js";
import { bold, dim, styled } from "../terminal.js";

const TRUST = "A plugin is code that you trust. It runs outside the sandbox, and can read and do all that you can.";
const STATES = new Map([
  ["missing", "Its files are gone."],
  ["edited", "Its source has changed since it was added."],
]);

export async function add(cli: Cli, spec: string): Promise<void> {
  cli.refuseInsideRound();
  cli.err.paragraph([], TRUST, "dim");
  const { plugin, replaced } = await addPlugin(cli.home, spec, abortOnInterrupt());
  if (cli.json) return cli.out.json(listPlugins(cli.home).find(({ name }) => name === plugin.name));
  cli.out.line(`${replaced ? "Replaced" : "Added"} `, bold(titleOf(plugin)), `: ${describeKinds(plugin.kinds)}.`);
  cli.out.line(dim(`Pinned to ${plugin.pin}`));
}

export function list(cli: Cli): void {
  const plugins = listPlugins(cli.home);
  if (cli.json) return cli.out.json(plugins);
  if (plugins.length === 0) cli.out.line("There are no plugins.");
  for (const plugin of plugins) {
    cli.out.line(bold(titleOf(plugin)), `: ${describeKinds(plugin.kinds)}`);
    cli.out.line(dim(`  from ${plugin.spec}`));
    cli.out.line(dim(`  pinned to ${plugin.pin}`));
    const state = STATES.get(plugin.state);
    if (state) cli.suggest(`${state} Add it again`, "plugin", "add", plugin.spec);
  }
}

export async function remove(cli: Cli, name: string): Promise<void> {
  cli.refuseInsideRound();
  await removePlugin(cli.home, name, abortOnInterrupt());
  const { sources, agents, channels = [] } = readRules(cli.home).ruleSet;
  const connectors = [...sources, ...channels].filter(({ plugin }) => plugin === name);
  const held = [...connectors, ...agents.filter(({ plugin }) => plugin?.name === name)].map((each) => each.name);
  if (cli.json) return cli.out.json({ removed: name, held });
  cli.out.line(`Removed ${name}.`);
  if (held.length > 0) cli.warn(`The rules still use it, so these are held: ${held.map(quoted).join(", ")}.`);
}

export async function test(cli: Cli, path: string): Promise<number> {
  cli.refuseInsideRound();
  const { testPlugin } = await import("../../contracts/test-plugin.js");
  const results = [];
  for await (const result of testPlugin(path, abortOnInterrupt())) {
    results.push(result);
    if (cli.json) continue;
    const { seam, use, check, error } = result;
    const mark = error === undefined ? styled("green", "ok      ") : styled("red", "failed  ");
    cli.out.paragraph([mark], `${seam} ${use}: ${check}`);
    if (error !== undefined) cli.out.paragraph(["        "], error, "dim");
  }
  const failed = results.filter(({ error }) => error !== undefined).length;
  if (cli.json) cli.out.json({ ok: failed === 0, results });
  else cli.out.line(`${results.length - failed} passed, ${failed} failed.`);
  return failed === 0 ? 0 : 1;
}

function titleOf({ name, version }: { name: string; version?: string }): string {
  return version === undefined ? name : `${name} ${version}`;
}

function describeKinds(kinds: Pick<KindRecord, "seam" | "use">[]): string {
  return kinds.map(({ seam, use }) => `the ${seam} ${quoted(use)}`).join(", ");
}
