import * as z from "zod";
import { valuesAt } from "../core/rules/filter.js";
import type { RulesProblem } from "../core/rules/settings.js";
import { asText, isRecord } from "../text/json.js";
import { quoted } from "../text/phrases.js";
import { ConfigEntry, type RulesDocument } from "./document.js";
import { fileSchema, settingsShape } from "./schema.js";

/** The most rules, sources, agents and channels in all files together. */
const MAX_ENTRIES = 10_000;

const outline = fileSchema(z.unknown(), z.unknown(), z.unknown(), z.unknown());

type ConfigSections = Record<"settings" | "sources" | "agents" | "channels", Map<string, ConfigEntry>> & {
  rules: ConfigEntry[];
};

/** Sorts the documents' entries into sections. A name or a setting that appears twice, in any files, is a problem. */
export function collectSections(documents: RulesDocument[], problems: RulesProblem[]): ConfigSections {
  const byName = () => new Map<string, ConfigEntry>();
  const rules: ConfigEntry[] = [];
  const sections = { settings: byName(), sources: byName(), agents: byName(), channels: byName(), rules };
  const ruleNames = byName();
  const claim = (names: Map<string, ConfigEntry>, name: string, entry: ConfigEntry) => {
    const first = names.get(name);
    if (first) entry.report([], `it is already defined at ${first.position}. Rename or remove one`);
    else names.set(name, entry);
  };
  const addRule = (root: ConfigEntry, path: (string | number)[], value: unknown) => {
    const name = isRecord(value) ? asText(value.name) : undefined;
    const entry = root.child(path, value, name === undefined ? "a rule" : `rule ${quoted(name)}`);
    if (name !== undefined) claim(ruleNames, name, entry);
    rules.push(entry);
  };

  for (const document of documents) {
    const root = new ConfigEntry(document, [], document.value, "", problems);
    const { fields } = root;
    if (Array.isArray(root.value)) root.value.forEach((rule, index) => addRule(root, [index], rule));
    else if (!("rules" in fields) && ["name", "when", "to"].some((key) => key in fields)) addRule(root, [], root.value);
    else {
      root.parse(outline);
      for (const key of Object.keys(settingsShape).filter((setting) => setting in fields)) {
        claim(sections.settings, key, root.child([key], fields[key], quoted(key)));
      }
      for (const noun of ["source", "agent", "channel"] as const) {
        const section = fields[`${noun}s`];
        for (const [name, value] of isRecord(section) ? Object.entries(section) : []) {
          claim(sections[`${noun}s`], name, root.child([`${noun}s`, name], value, `${noun} ${quoted(name)}`));
        }
      }
      if (Array.isArray(fields.rules)) fields.rules.forEach((rule, index) => addRule(root, ["rules", index], rule));
    }
    if (sections.rules.length + sections.sources.size + sections.agents.size + sections.channels.size > MAX_ENTRIES) {
      root.report([], `there are more than ${MAX_ENTRIES} rules, sources, agents and channels. Use a second home`);
      return collectSections([], problems);
    }
  }
  return sections;
}

/** Adds from `others` the settings, and the sources, agents and channels that the rules name, that `sections` lacks. */
export function addReferencedEntries(sections: ConfigSections, others: ConfigSections): void {
  const named = sections.rules.flatMap(({ fields }) =>
    ["to", "when.source", "cards.channels"].flatMap((path) => valuesAt(fields, path)),
  );
  // A rule's approvers are ids in whatever channels get its cards, which by default is all of them.
  const needsEveryChannel = sections.rules.some(({ fields }) => valuesAt(fields, "cards.approvers").length > 0);
  for (const section of ["sources", "agents", "channels", "settings"] as const) {
    for (const [name, entry] of others[section]) {
      if (
        !sections[section].has(name) &&
        (section === "settings" || (section === "channels" && needsEveryChannel) || named.includes(name))
      )
        sections[section].set(name, entry);
    }
  }
}
