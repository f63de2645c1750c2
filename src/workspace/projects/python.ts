import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { realDirectory } from "../../system/files.js";
import { AutoloopError } from "../../text/errors.js";
import { shellJoin } from "../../text/shell.js";
import { foldersUpFrom, readProjectFile, type ProjectCommands } from "./files.js";

const REQUIREMENTS = `requirements.txt requirements-dev.txt requirements_dev.txt dev-requirements.txt
  requirements-test.txt requirements_test.txt test-requirements.txt requirements/dev.txt requirements/test.txt`.split(
  /\s+/,
);
const PYTEST_SIGNS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", ...REQUIREMENTS];
const TEST_FILE = /^(pytest\.ini|conftest\.py|test_.*\.py|.*_test\.py)$/;
const PYTEST = /^\s*pytest\b/m;

/** Before Python 3.13, `venv` does not keep its folder out of git. */
const MAKE_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore";

/** Lists of requirements by name. An entry of a dependency group may be a table that includes another group. */
const lists = z.record(z.string(), z.array(z.unknown())).optional();
const pyprojectSchema = z.object({
  project: z.object({ dependencies: z.array(z.string()).optional(), "optional-dependencies": lists }).optional(),
  "build-system": z.unknown().optional(),
  "dependency-groups": lists,
});
type Pyproject = z.output<typeof pyprojectSchema>;

export function pythonCommands(directory: string): ProjectCommands {
  const pyproject = readPyproject(directory);
  const hasTests = hasPytestTests(directory);
  if (pyproject && isLockedByUv(directory)) return uvCommands(directory, pyproject, hasTests);

  const files = REQUIREMENTS.filter((name) => readProjectFile(directory, name) !== undefined);
  const isPackage =
    Boolean(pyproject?.project ?? pyproject?.["build-system"]) || readProjectFile(directory, "setup.py") !== undefined;
  if (!isPackage && files.length === 0 && !hasTests) return {};

  const extra = testList(pyproject?.project?.["optional-dependencies"])?.name ?? setuptoolsExtra(directory);
  // pip installs a dependency group by its name only since version 25.1.
  const group = testList(pyproject?.["dependency-groups"])?.requirements ?? [];
  const wanted = [
    ...files.flatMap((name) => ["-r", name]),
    ...(isPackage ? ["-e", extra ? `.[${extra}]` : "."] : []),
    // If the project asks for a version of pytest, this does not override it.
    ...new Set([...group, ...(hasTests ? ["pytest"] : [])]),
  ];
  return {
    setup: `${MAKE_VENV} && ${shellJoin([".venv/bin/pip", "install", ...wanted])}`,
    test: hasTests ? ".venv/bin/python -m pytest" : undefined,
  };
}

function uvCommands(directory: string, pyproject: Pyproject, hasTests: boolean): ProjectCommands {
  const group = testList(pyproject["dependency-groups"])?.name;
  const extra = testList(pyproject.project?.["optional-dependencies"])?.name;
  const flags = group ? (group === "dev" ? [] : ["--group", group]) : extra ? ["--extra", extra] : [];
  const isDeclared = group ?? extra ?? /["']pytest\b/.test(readProjectFile(directory, "pyproject.toml") ?? "");
  const run = ["uv", "run", ...flags, ...(isDeclared ? [] : ["--with", "pytest"]), "pytest"];
  return { setup: shellJoin(["uv", "sync", "--locked", ...flags]), test: hasTests ? shellJoin(run) : undefined };
}

function isLockedByUv(directory: string): boolean {
  return foldersUpFrom(directory).some((top) => {
    const lock = readProjectFile(top, "uv.lock");
    return top === directory ? lock !== undefined : lock?.includes(` = "${relative(top, directory)}" }`);
  });
}

/** Whether the project has tests for pytest. That includes unittest's tests, because unittest passes when it finds none. */
function hasPytestTests(directory: string): boolean {
  const folders = [".", "tests", "test"].flatMap((name) => realDirectory(join(directory, name)) ?? []);
  return (
    PYTEST_SIGNS.some((name) => readProjectFile(directory, name)?.includes("pytest")) ||
    folders.some((folder) => readdirSync(folder).some((name) => TEST_FILE.test(name)))
  );
}

/** Finds the extra or the dependency group that includes pytest. */
function testList(named: Record<string, unknown[]> = {}): { name: string; requirements: string[] } | undefined {
  return Object.entries(named)
    .map(([name, entries]) => ({ name, requirements: entries.filter((entry) => typeof entry === "string") }))
    .find(({ requirements }) => requirements.some((requirement) => PYTEST.test(requirement)));
}

/** Finds an extra in `setup.py` or `setup.cfg` that has a usual name for the tests' requirements. */
function setuptoolsExtra(directory: string): string | undefined {
  const text = ["setup.py", "setup.cfg"].map((name) => readProjectFile(directory, name) ?? "").join("\n");
  return /extras_require[^]*?\b(tests?|testing|dev)["']?\s*[:=]/.exec(text)?.[1];
}

function readPyproject(directory: string): Pyproject | undefined {
  const text = readProjectFile(directory, "pyproject.toml");
  try {
    return text === undefined ? undefined : pyprojectSchema.parse(parse(text));
  } catch (error) {
    if (!(error instanceof TomlError || error instanceof z.ZodError)) throw error;
    const place = error instanceof TomlError ? `line ${error.line}` : error.issues[0]?.path.join(".");
    const fix = "Mend it, or give the commands with --set test=… and --set setup=…";
    throw new AutoloopError("usage", `${join(directory, "pyproject.toml")} is not valid at ${place}. ${fix}`);
  }
}
