import { installedAgent } from "../../agents/kinds.js";
import { builtInAgents } from "../../config/compile.js";
import { Secrets } from "../../config/secrets.js";
import { withEnvironment } from "../service/environment.js";
import { findService, managerOf } from "../service/manage.js";
import { NO_RULES, readRules, type HomeRules } from "../rules.js";
import type { Environment } from "../../system/environment.js";
import { readIfPresent } from "../../system/files.js";
import type { Home } from "../../system/home.js";
import { messageOf } from "../../text/errors.js";
import { plural } from "../../text/phrases.js";
import { shellJoin } from "../../text/shell.js";
import { describeProblem } from "../../wording/faults.js";
import { checkAgents } from "./agents.js";
import { checkChannels, checkSources } from "./connectors.js";
import { editCommand, findingsIn, type Area, type Finding } from "./finding.js";
import { examineLog } from "./log.js";
import type { DoctorContext } from "./context.js";
import { checkPlugins } from "./plugins.js";
import { checkPort } from "./port.js";
import { checkSandbox } from "./sandbox.js";
import { checkSecrets } from "./secrets.js";
import { checkService } from "./service.js";
import { checkWorkers } from "./workers.js";

export interface Diagnosis {
  ok: boolean;
  /** Whose environment the agents, the sandbox and the secrets were checked in. */
  environment: "service" | "shell";
  findings: Finding[];
}

/** Runs all of doctor's checks. No hub is opened, so this also works on a broken home. Only proofs are stored. */
export async function diagnose(
  home: Home,
  { deep = false },
  controls: Pick<DoctorContext, "progress" | "signal">,
): Promise<Diagnosis> {
  const findings: Finding[] = [];
  // A check that throws becomes a finding, and the other checks still run.
  const check = async (area: Area, run: () => Iterable<Finding> | Promise<Finding[]>) => {
    try {
      findings.push(...(await run()));
    } catch (error) {
      const text = `This could not be checked: ${messageOf(error).replace(/\.$/, "")}.`;
      findings.push(findingsIn(area).problem(text, shellJoin(["ls", "-la", home.root])));
    }
  };

  const log = examineLog(home, deep);
  const manager = managerOf(home);
  let files: string[] = [];
  const context: DoctorContext = {
    home,
    ruleSet: log.lastGood ?? NO_RULES,
    secrets: new Secrets(home),
    manager,
    ...controls,
    shell: { ...process.env } as Environment,
    editRules: (text) =>
      editCommand(files.find((file) => readIfPresent(file)?.includes(text)) ?? files[0] ?? home.path("rules.json")),
  };
  await check("rules", () => {
    const read = readRules(home);
    files = read.files;
    if (files.length > 0 && !read.problems) [context.ruleSet, context.secrets] = [read.ruleSet, read.secrets];
    if (files.length === 0 && log.oneOffRule && !log.lastGood) {
      // With no rules file, the agent to check is the one that `do` would choose.
      const agents = builtInAgents().filter(({ name }) => name === installedAgent(process.cwd()));
      context.ruleSet = { ...NO_RULES, rules: [{ ...log.oneOffRule, agents, cwd: process.cwd() }] };
      return [findingsIn("rules").ok("There are none, and `autoloop do` needs none.")];
    }
    return checkRules(home, read, log.lastGood !== undefined);
  });
  await check("service", () => {
    context.service = findService(manager);
    return [];
  });

  const { service } = context;
  await withEnvironment(service ? { ...manager.environment(), ...service.env } : context.shell, async () => {
    await check("plugins", () => checkPlugins(context));
    await check("agents", () => checkAgents(context));
    await check("sandbox", () => checkSandbox(context));
    await check("secrets", () => checkSecrets(context));
    await check("sources", () => checkSources(context, log.sourceErrors));
    await check("channels", () => checkChannels(context, log.channelErrors));
    await check("workers", () => checkWorkers(context));
  });
  findings.push(...log.findings);
  await check("port", () => checkPort(context));
  await check("service", () => checkService(context));

  const ok = findings.every(({ level }) => level !== "problem");
  return { ok, environment: service ? "service" : "shell", findings };
}

function checkRules(home: Home, { files, problems, ruleSet }: HomeRules, hasLastGood: boolean): Finding[] {
  const { ok, warning, problem } = findingsIn("rules");
  if (files.length === 0)
    return [problem(`${home.root} has no rules. \`autoloop add\` lists ready jobs, or write your own.`, ["init"])];
  if (!problems) return [ok(`${plural(ruleSet.rules.length, "rule")} in ${plural(files.length, "file")}, valid.`)];
  const effect = hasLastGood
    ? "The last good rules stay in force, and the checks below are of those."
    : "With no good rules, their agents, secrets and port cannot be checked.";
  return [...problems.map((fault) => problem(describeProblem(fault), editCommand(fault.file))), warning(effect)];
}
