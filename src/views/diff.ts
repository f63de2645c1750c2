export interface DiffLine {
  kind: "added" | "removed" | "same" | "note";
  /** With its leading sign, so that colour is never the only mark. */
  text: string;
  /** In the new file, or for a removed line, in the old one. */
  number?: number;
}

export interface DiffFile {
  path: string;
  added: number;
  removed: number;
  lines: DiffLine[];
}

export interface DiffView {
  files: DiffFile[];
  fileCount: number;
  added: number;
  removed: number;
  /** Lines that are counted but left out of `files`. */
  omitted: number;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };

/** Reads git's patch. Each line's first character is git's own, so no file's content can pose as a heading. */
export function diffView(patch: string, mostLines: number): DiffView {
  const all = patch
    .split(/(?<=^|\n)diff --git /)
    .filter(Boolean)
    .map(readFile);
  const sum = (amount: (file: DiffFile) => number, files = all) => files.reduce((n, file) => n + amount(file), 0);

  let room = mostLines;
  const files = all.flatMap((file) => {
    if (room <= 0) return [];
    const lines = file.lines.slice(0, room);
    room -= lines.length + 1;
    return { ...file, lines };
  });
  return {
    files,
    fileCount: all.length,
    added: sum(({ added }) => added),
    removed: sum(({ removed }) => removed),
    omitted: sum(({ lines }) => lines.length) - sum(({ lines }) => lines.length, files),
  };
}

function readFile(section: string): DiffFile {
  const [heading = "", ...rest] = section.replace(/\n$/, "").split("\n");
  const lines: DiffLine[] = [];
  let at: { old: number; new: number } | undefined;
  for (const text of rest) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) at = { old: Number(hunk[1]), new: Number(hunk[2]) };
    const kind = KINDS[text.charAt(0)];
    if (at && kind) {
      lines.push({ kind, text, number: kind === "removed" ? at.old : at.new });
      if (kind !== "added") at.old += 1;
      if (kind !== "removed") at.new += 1;
    } else if (!/^(index|---|\+\+\+) /.test(text)) lines.push({ kind: "note", text });
  }
  const count = (kind: DiffLine["kind"]) => lines.filter((line) => line.kind === kind).length;
  const path = /^a\/(.*) b\/\1$/s.exec(heading)?.[1] ?? heading;
  return { path, added: count("added"), removed: count("removed"), lines };
}
