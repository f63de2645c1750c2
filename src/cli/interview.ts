import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { secretRefName, Secrets } from "../config/secrets.js";
import type { Field, Template } from "../operations/templates/catalogue.js";
import { defaultOf, type Form } from "../operations/templates/form.js";
import { TOKEN } from "../operations/templates/secrets.js";
import type { Cli } from "./cli.js";
import { bold, dim, styled } from "./terminal.js";

const NONE = "-";

/** Asks for the form's missing values. Returns the typed secrets by variable, or `undefined` if the person quits. */
export async function interview(cli: Cli, template: Template, form: Form) {
  const keyboard = new Keyboard();
  const typed = new Map<string, string>();
  try {
    cli.out.line(bold(template.name), `  ${template.summary}`);
    cli.out.line(dim("Enter takes what is in brackets. Ctrl-C leaves, and writes nothing."));
    for (const field of form.unfilled()) {
      if (!field.unasked && !field.secret && !(await askValue(cli, keyboard, form, field))) return undefined;
    }
    for (const field of form.fields) {
      const ref = form.values.get(field.key) ?? field.default;
      if (typeof field.secret !== "object" || !ref || new Secrets(cli.home).resolve(ref)) continue;
      const token = await askSecret(cli, keyboard, secretRefName(ref), `${field.about}. ${field.secret.howToGet}`);
      if (token === undefined) return undefined;
      if (token !== "") typed.set(secretRefName(ref), token);
    }
    return typed;
  } finally {
    keyboard.close();
    cli.out.line();
  }
}

async function askValue({ out }: Cli, keyboard: Keyboard, form: Form, field: Field): Promise<boolean> {
  const usual = await defaultOf(field, form.values);
  const brackets =
    usual === undefined ? field.optional && "none" : field.optional ? `${usual}; ${NONE} for none` : usual;
  out.line();
  out.line(field.about, brackets && dim(` [${brackets}]`));
  for (;;) {
    const line = await keyboard.read(`${field.key}: `);
    if (line === undefined) return false;
    const fault = await form.take(field, field.optional && line === NONE ? "" : line || (usual ?? ""));
    if (fault === undefined) return true;
    out.paragraph([], fault, "red");
  }
}

async function askSecret({ out }: Cli, keyboard: Keyboard, variable: string, about: string) {
  out.line();
  out.paragraph([], about);
  out.line(dim("It is not shown, and goes into secrets.env. Enter alone leaves it for later."));
  for (;;) {
    const line = await keyboard.read(`${variable}: `, { isSecret: true });
    if (!line || TOKEN.test(line)) return line;
    out.line(styled("red", "That is not a token. Paste it alone, with no spaces or quotes."));
  }
}

/** Reads answers from the terminal. All questions share one reader, so that lines typed or pasted ahead are kept. */
class Keyboard {
  private isSilent = false;
  private isClosed = false;
  private readonly reader: Interface;
  private readonly lines: AsyncIterator<string, undefined>;

  constructor() {
    // In raw mode only readline echoes what is typed, so dropping its output hides a secret.
    const output = new Writable({
      write: (chunk: Buffer, _, done) => {
        if (!this.isSilent) process.stdout.write(chunk);
        done();
      },
    });
    Object.defineProperty(output, "columns", { get: () => process.stdout.columns });
    this.reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    this.reader.on("SIGINT", () => this.close()).on("close", () => (this.isClosed = true));
    this.lines = this.reader[Symbol.asyncIterator]();
  }

  /** Returns the next typed line, or `undefined` after Ctrl-C or Ctrl-D. */
  async read(prompt: string, { isSecret = false } = {}): Promise<string | undefined> {
    // Prompting would open the input again, and the process would never end.
    if (this.isClosed) return undefined;
    this.reader.setPrompt(prompt);
    this.reader.prompt();
    this.isSilent = isSecret;
    const { value } = await this.lines.next();
    this.isSilent = false;
    if (isSecret && value !== undefined) process.stdout.write("\n");
    return value?.trim();
  }

  close(): void {
    this.reader.close();
  }
}
