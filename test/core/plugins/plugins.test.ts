import { expect, test } from "vitest";
import { pluginConnectors } from "../../../src/core/plugins/queries.js";
import { variablesOf } from "../../../src/core/rules/rule.js";
import { given, loadCommand, rule, types } from "../../support/core.js";

test("each failing plugin has one notice, until it works again", () => {
  const core = given();
  const report = (plugin, error?) => core.when({ type: "report-plugin", plugin, error });
  expect(report("a")).toEqual([]);
  report("a", "gone");
  report("b", "gone");
  expect(types(report("a", "threw"))).toEqual(["card.repeated"]);
  expect(types(report("b"))).toEqual(["card.withdrawn"]);
  expect(core.openCards().map(({ topic }) => topic)).toEqual([
    { kind: "notice", about: "plugin-trouble", plugin: "a", error: "threw" },
  ]);
});

test("only the sources and channels from plugins are listed", () => {
  const core = given();
  const command = loadCommand([rule()], {
    sources: { own: { use: "webhook", token: "env:T" } },
    channels: { own: { use: "discord", url: "env:U" } },
  });
  const { sources, channels } = command.ruleSet;
  sources.push({ ...sources[0], name: "in", use: "feed", plugin: "a", polls: true });
  channels.push({ ...channels[0], name: "out", use: "pager", plugin: "b" });
  core.when(command);
  expect(pluginConnectors(core.state)).toEqual([
    { seam: "source", use: "feed", plugin: "a", polls: true },
    { seam: "channel", use: "pager", plugin: "b" },
  ]);
});

test("the secrets of a plugin's agent are among its rule's variables, under a secret's name", () => {
  const [compiled] = loadCommand([rule()]).ruleSet.rules;
  const plugin = { name: "a", options: {}, secrets: { licence: "env:ONE", seat: "env:TWO" } };
  expect(variablesOf(compiled, [{ ...compiled.agents[0], plugin }, compiled.agents[0]])).toEqual([
    ["SECRET", "env:ONE"],
    ["SECRET", "env:TWO"],
  ]);
});
