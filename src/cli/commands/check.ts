import { isSchedule, type Rule } from "../../core/rules.js";
import { checkRules } from "../../hub/check.js";
import { rulesError } from "../../hub/open.js";
import { expandPath } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { oneOf, plural, quoted } from "../../text/phrases.js";
import { iso } from "../../views/items.js";
import type { Session } from "../session.js";
import { localTime } from "../show/common.js";
import { bold, dim, styled, type Piece } from "../terminal.js";

export async function check(session: Session, file: string | undefined, { at }: { at?: string }): Promise<number> {
  const { out } = session;
  const result = checkRules(
    session.home,
    file && expandPath(file, process.cwd()),
    at === undefined ? Date.now() : parseTime(at),
  );
  if (result.problems) {
    if (session.json) out.json({ problems: result.problems });
    throw rulesError(result.problems);
  }

  const { rules, sources, warnings } = result;
  if (session.json) {
    out.json({
      rules: rules.map(({ rule, next }) => ({ ...describeForScripts(rule), next: next.map(iso) })),
      sources,
      warnings,
    });
    return 0;
  }
  for (const { rule, next } of rules) {
    out.line(bold(rule.name));
    out.table(explain(rule, next), "  ");
    out.line();
  }
  for (const warning of warnings) session.warn(warning);
  out.line(
    styled("green", "✓"),
    ` ${plural(rules.length, "rule")} and ${plural(sources.length, "source")}, all valid.`,
  );
  return 0;
}

function describeForScripts({ name, when, agent, cwd, access }: Rule) {
  return { name, when, to: agent.name, cwd, access };
}

function explain({ when, agent, cwd, access, emits }: Rule, next: number[]): Piece[][] {
  const rows: [string, string | undefined][] = [];
  if (isSchedule(when)) {
    const zone = when.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
    rows.push(["when", `${when.cron} (${zone})`]);
    rows.push(...next.map((slot, index): [string, string] => [index === 0 ? "next" : "", localTime(slot, zone)]));
  } else {
    rows.push(["when", `${when.source} sends ${when.types ? oneOf(when.types) : "any event"}`]);
    for (const [path, values] of Object.entries(when.where ?? {})) {
      rows.push(["where", `${path} is ${oneOf(values.map((value) => JSON.stringify(value)))}`]);
    }
    rows.push(["from", when.from === "anyone" ? undefined : oneOf([when.from].flat())]);
  }
  rows.push(["to", `${agent.name}${cwd ? ` in ${cwd}` : ""}, with ${access} access`], ["emits", emits.join(", ")]);
  return rows.flatMap(([key, text]) => (text ? [[dim(key), text]] : []));
}

/** Only ISO 8601, because 03/04/2027 means two things. */
function parseTime(text: string): number {
  const [, date, time = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const instant = Date.parse(`${date}T${time}`);
  if (!Number.isNaN(instant) && iso(Date.parse(`${date}T00:00Z`)).startsWith(`${date}`)) return instant;
  throw new AutoloopError("usage", `--at must be a time such as 2027-03-14T09:00:00Z, not ${quoted(text)}.`);
}
