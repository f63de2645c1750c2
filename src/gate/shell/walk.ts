import { isAbsolute, resolve } from "node:path";
import { forEachChild, parse, type Command, type For, type Redirection, type SyntaxNode } from "unbash";
import { expand, isKnown, UNKNOWN, valueOf, type Scope } from "./words.js";

const MOST_LOOP_VALUES = 16;
const MOST_NODES = 100_000;

/** One simple command, with its words expanded. */
export interface Step {
  argv: string[];
  scope: Scope;
  /** What it reads on standard input: text that stands in the command, or the commands piped into it. */
  input?: string | Step[];
}

export interface Visitor {
  run(step: Step): void;
  define(functionName: string): void;
  /** A file that a redirection writes or reads. */
  redirect(path: string, writes: boolean): void;
  /** A file that a redirection with no command, such as `: > file`, empties. */
  empty(path: string): void;
  unreadable(what: string): void;
  isDirectory(path: string): boolean;
}

export function pathIn({ cwd }: Scope, word: string): string {
  if (!isKnown(word)) return UNKNOWN;
  return isAbsolute(word) ? resolve(word) : isKnown(cwd) ? resolve(cwd, word) : UNKNOWN;
}

export function copyOf(scope: Scope): Scope {
  return { ...scope, variables: new Map(scope.variables) };
}

/** Visits every command that shell text could run, on whichever branch, following `cd` and plain assignments. */
export class Walker {
  private nodes = 0;

  constructor(private readonly visitor: Visitor) {}

  /** What is unknown in the text is read as a variable. */
  script(text: string, scope: Scope, input?: Step["input"]): void {
    this.node(parse(text.replaceAll(UNKNOWN, "${_}")), scope, input);
  }

  /** Returns the simple commands directly in the node, for whatever they are piped into. */
  private node(node: SyntaxNode, scope: Scope, input?: Step["input"]): Step[] {
    if ((this.nodes += 1) > MOST_NODES) throw new RangeError("The command is too long to read");
    switch (node.type) {
      case "Statement": {
        const own = node.background ? copyOf(scope) : scope;
        const steps = this.children(node, Object.assign(own, { isCwdDoubtful: false }), input);
        // A `cd` that fails leaves the shell where it was.
        if (own.isCwdDoubtful) own.cwd = UNKNOWN;
        return steps;
      }
      case "Command":
        return this.command(node, scope, input);
      case "Pipeline":
        if (node.commands.length === 1) return this.children(node, scope, input);
        return node.commands.reduce<Step[]>(
          (before, command, index) => [...before, ...this.node(command, copyOf(scope), index === 0 ? input : before)],
          [],
        );
      case "Redirected":
        return this.node(node.command, scope, this.redirects(node.redirects, scope) ?? input);
      case "For":
        return this.onSomeRuns(scope, () => this.loop(node, scope, input));
      case "AndOr":
        if (!node.operators.includes("||") || isGuard(node.commands)) return this.children(node, scope, input);
        return this.onSomeRuns(scope, () => this.children(node, scope, input));
      case "Function":
        this.visitor.define(node.name.value);
        return this.onSomeRuns(scope, () => this.children(node, scope, input));
      case "If":
      case "Case":
      case "While":
        return this.onSomeRuns(scope, () => this.children(node, scope, input));
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion":
        if (!node.script) this.visitor.unreadable("a substitution that is nested too deeply");
        return this.children(node, copyOf(scope));
      case "Subshell":
        return this.children(node, copyOf(scope), input);
      case "Script":
        if (node.errors?.length) this.visitor.unreadable(`shell text with a syntax error (${node.errors[0]?.message})`);
        return this.children(node, scope, input);
      default:
        return this.children(node, scope, input);
    }
  }

  private children(node: SyntaxNode, scope: Scope, input?: Step["input"]): Step[] {
    const steps: Step[] = [];
    forEachChild(node, (child) => void steps.push(...this.node(child, scope, input)));
    return steps;
  }

  /** After code that may or may not have run, what it changed is unknown. */
  private onSomeRuns(scope: Scope, walk: () => Step[]): Step[] {
    const before = copyOf(scope);
    const steps = walk();
    if (scope.cwd !== before.cwd) scope.cwd = UNKNOWN;
    for (const [name, value] of scope.variables)
      if (before.variables.get(name) !== value) scope.variables.set(name, UNKNOWN);
    return steps;
  }

  private loop({ name, wordlist, body }: For, scope: Scope, input?: Step["input"]): Step[] {
    for (const word of wordlist ?? []) this.node(word, scope);
    const values = wordlist?.flatMap((word) => expand(word, scope)) ?? [];
    return (values.length > 0 && values.length <= MOST_LOOP_VALUES ? values : [UNKNOWN]).flatMap((value) => {
      scope.variables.set(name.value, value);
      return this.node(body, scope, input);
    });
  }

  private command(command: Command, scope: Scope, piped?: Step["input"]): Step[] {
    const words = [...command.prefix, command.name, ...command.args];
    for (const word of words) if (word?.type === "Word" || word?.type === "Assignment") this.children(word, scope);
    const writesNothing = [undefined, ":", "true"].includes(command.name?.value);
    const input = this.redirects(command.redirects, scope, writesNothing) ?? piped;

    const argv = [command.name, ...command.args].flatMap((word) => (word?.type === "Word" ? expand(word, scope) : []));
    for (const word of command.name ? command.args : command.prefix) {
      if (word.type !== "Assignment") continue;
      const isPlain = word.value.type === "Word" && !word.append && !word.index;
      scope.variables.set(word.name, isPlain ? expand(word.value, scope).join(" ") : UNKNOWN);
    }
    if (argv.length === 0) return [];

    const step = { argv, scope: copyOf(scope), input };
    this.visitor.run(step);
    this.followBuiltIn(argv, scope);
    return [step];
  }

  private followBuiltIn([name, ...args]: string[], scope: Scope): void {
    const operands = args.filter((arg) => !/^-./.test(arg));
    if (name === "cd" || name === "pushd") {
      scope.cwd = operands[0] === "-" ? UNKNOWN : pathIn(scope, operands[0] ?? scope.userHome);
      scope.isCwdDoubtful ||= isKnown(scope.cwd) && !this.visitor.isDirectory(scope.cwd);
    }
    if (name === "popd") scope.cwd = UNKNOWN;
    if (["read", "unset", "mapfile", "getopts", "printf"].includes(name ?? "")) {
      for (const operand of operands) scope.variables.set(operand, UNKNOWN);
    }
  }

  /** Reports the files, and returns what the redirections give as standard input, if they do. */
  private redirects(redirects: readonly Redirection[], scope: Scope, writesNothing = false): string | undefined {
    let input: string | undefined;
    for (const redirect of redirects) {
      this.children(redirect, scope);
      if (redirect.type === "HereDoc") {
        input = redirect.body.parts?.map((part) => valueOf(part, scope)).join("") ?? redirect.body.text;
        continue;
      }
      const target = redirect.target ? expand(redirect.target, scope).join(" ") : UNKNOWN;
      if (redirect.type === "HereString") input = target;
      else if (redirect.operator === "<") input = UNKNOWN;
      if (writesNothing && redirect.operator === ">" && !target.startsWith("/dev/"))
        this.visitor.empty(pathIn(scope, target));
      const isFile = redirect.type === "Redirect" && !(redirect.operator.endsWith("&") && /^\d*-?$/.test(target));
      if (isFile && !/^[<>]\(/.test(redirect.target?.text ?? ""))
        this.visitor.redirect(pathIn(scope, target), redirect.operator !== "<");
    }
    return input;
  }
}

/** `cd x || exit`: whatever follows runs only if the first part worked. */
function isGuard(commands: readonly SyntaxNode[]): boolean {
  const last = commands.at(-1);
  return commands.length === 2 && last?.type === "Command" && ["exit", "return"].includes(last.name?.value ?? "");
}
