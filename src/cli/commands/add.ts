import { findTemplate, listTemplates, type Template } from "../../operations/templates/catalogue.js";
import { adaptToForge } from "../../operations/templates/forges.js";
import { defaultOf, Form } from "../../operations/templates/form.js";
import { installJob } from "../../operations/templates/install.js";
import { checkJobName, type TemplateJob, type JobSecret } from "../../operations/templates/job.js";
import { describeTriggers } from "../../operations/templates/triggers.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { localTime } from "../../text/time.js";
import { iso } from "../../views/items.js";
import { interview } from "../interview.js";
import type { ExitCode } from "../program/define.js";
import type { Cli } from "../cli.js";
import { bold, dim } from "../terminal.js";

interface AddFlags {
  set?: string[];
  name?: string;
}

export async function add(cli: Cli, wanted: string | undefined, options: AddFlags): Promise<ExitCode> {
  if (wanted === undefined) return list(cli, options);
  cli.refuseInsideRound();
  const template = findTemplate(wanted);
  const { name = template.name, set = [] } = options;
  const form = new Form(template, checkJobName(cli.home, name));

  const faults = await form.takeAssignments(set);
  const canAsk = process.stdin.isTTY && process.stdout.isTTY && !cli.json;
  if (canAsk) refuse(faults);
  const typed = canAsk ? await interview(cli, template, form) : new Map<string, string>();
  if (!typed) {
    cli.out.line("Nothing was added.");
    return 130;
  }
  refuse([...faults, ...(await form.takeDefaults())]);

  const job = await installJob((await cli.openToRead()).engine, { template, name, values: form.values, typed });
  await report(cli, template, name, job);
}

function refuse(faults: string[]): void {
  if (faults.length > 0) throw new AutoloopError("usage", faults.join("\n"));
}

async function list(cli: Cli, { set, name }: AddFlags): Promise<void> {
  if (set || name !== undefined) refuse(["--set and --name go with a template. `autoloop add` lists them."]);
  const templates = listTemplates();
  if (cli.json) return cli.out.json(await Promise.all(templates.map(describeForScripts)));
  cli.out.table(templates.map((template) => [bold(template.name), template.summary]));
  cli.out.line();
  cli.suggest("Add one", "add", "morning-brief");
}

async function describeForScripts(template: Template) {
  const { name, summary, readme } = template;
  const choice = template.fields.find(({ key }) => key === "forge");
  const forge = choice && (await defaultOf(choice, new Map()));
  const values = adaptToForge(template, forge).fields.map(async (field) => {
    const usual = await defaultOf(field, new Map([["forge", forge]]));
    const required = usual === undefined && !field.optional && field.secret !== "random";
    return { key: field.key, about: field.about, required, default: usual };
  });
  return { name, summary, readme, values: await Promise.all(values) };
}

async function report(cli: Cli, template: Template, name: string, job: TemplateJob): Promise<void> {
  const { out, home } = cli;
  const { next, hook, isServed, warnings } = await describeTriggers(home, template, name, job);
  const missing = job.secrets.filter(({ state }) => state === "missing");
  const { file, promptFile } = job;
  const secretsFile = home.path("secrets.env");

  if (cli.json) {
    const secrets = job.secrets.map(({ variable, state }) => ({ variable, state, file: secretsFile }));
    const paths = { file, promptFile, readme: template.readme };
    const values = Object.fromEntries(job.values);
    return out.json({ template: template.name, name, ...paths, values, secrets, hook, next: next.map(iso), warnings });
  }
  out.success(`Added ${quoted(name)}.`);
  const rows: [string, string | undefined][] = [
    ...[...job.values].filter(([key]) => !job.secrets.some(({ field }) => field.key === key)),
    ["first run", next[0] === undefined ? undefined : localTime(next[0], job.settings.timezone)],
    ["webhook", hook],
    ["rules", file],
    ["prompt", promptFile],
    ["about it", template.readme],
  ];
  // `out.table` is not used, because it would cut a path that the person may want to copy.
  for (const [key, text] of rows) if (text !== undefined) out.line("  ", dim(key.padEnd(11)), text);
  out.line();

  for (const warning of warnings) if (!missing.some(({ variable }) => warning.includes(variable))) cli.warn(warning);
  for (const secret of job.secrets) out.paragraph([], describeSecret(secret, secretsFile));
  if (isServed) out.line("`serve` is running, and takes it up by itself.");
  else cli.suggest("Keep it running", "serve");
  if (template.start === undefined) cli.suggest("Try it now", "run", name);
  else out.paragraph([], template.start);
}

function describeSecret({ variable, state, field }: JobSecret, file: string): string {
  const howToGet = typeof field.secret === "object" ? `\n${field.secret.howToGet}` : "";
  return {
    made: `Made the token ${variable}. It is in ${file}`,
    saved: `Saved ${variable} in ${file}`,
    present: `It uses ${variable}, which is already in ${file}`,
    environment: `It uses ${variable} from this shell. For a service, also put it in ${file}`,
    missing: `It needs a token: add the line ${variable}=… to ${file}${howToGet}`,
  }[state];
}
