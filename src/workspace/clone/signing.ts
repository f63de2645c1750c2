// Signs a task's commits in the user's repository, outside the sandbox, so that the agent never reaches the key.
import { existsSync } from "node:fs";
import { encodeName } from "../../git/file-names.js";
import type { Git } from "../../git/git.js";
import type { WorkspaceRuntime } from "../runtime.js";
import { moveTaskBranch } from "./import.js";

/** Long enough for a person to touch a key or type a passphrase. */
const SIGNING_TIMEOUT_MS = 120_000;

interface SigningRequest {
  commit: string;
  /** What `git rev-list` should leave out as not the task's own. */
  base: string[];
  /** What `git rev-list` should take for already pushed. */
  pushed: string[];
}

/** Replaces the task's commits with signed copies that have the same files, and returns the new tip. */
export async function signTaskCommits(runtime: WorkspaceRuntime, git: Git, request: SigningRequest): Promise<string> {
  const { metadata, root } = runtime;
  const { commit } = request;
  const { signed } = metadata.clone;
  const tip = (signed?.from === commit && (await git.commit(signed.to))) || (await signRange(git, request));
  if (tip === commit) return tip;
  metadata.updateClone({ signed: { from: commit, to: tip } });
  if (metadata.clone.ready && existsSync(root)) {
    const clone = runtime.git(root, { access: "edit" });
    if ((await clone.commit("HEAD")) === commit) await clone.run("update-ref", "HEAD", tip, commit);
  }
  metadata.updateClone(await moveTaskBranch(runtime, git, metadata.clone, tip));
  return tip;
}

async function signRange(git: Git, { commit, base, pushed }: SigningRequest): Promise<string> {
  const unpushed = new Set(await git.lines("rev-list", commit, "--not", ...base, ...pushed));
  const user = emailIn(await git.run("var", "GIT_COMMITTER_IDENT"));
  // A pushed commit stays as it is, with all before it, if it is signed or if somebody else made it.
  const kept: string[] = [];
  for (const id of await git.lines("rev-list", commit, "--not", ...base)) {
    if (unpushed.has(id)) continue;
    const { header } = await readCommit(git, id);
    if ((header("gpgsig") ?? header("gpgsig-sha256")) || emailIn(header("committer")) !== user) kept.push(id);
  }

  const copies = new Map<string, string>();
  const order = ["--reverse", "--topo-order", "--parents"];
  for (const line of await git.lines("rev-list", ...order, commit, "--not", ...base, ...kept)) {
    const [id = "", ...parents] = line.split(" ");
    copies.set(
      id,
      await signCopy(
        git,
        id,
        parents.map((parent) => copies.get(parent) ?? parent),
      ),
    );
  }
  return copies.get(commit) ?? commit;
}

/** Writes a commit with the files, message and author of `id`. The user is its committer, as forges require. */
async function signCopy(git: Git, id: string, parents: string[]): Promise<string> {
  const { header, message } = await readCommit(git, id);
  const [, name, email, date] = /^(.*?) ?<(.*)> (.+)$/.exec(header("author") ?? "") ?? [];
  const env = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_AUTHOR_DATE: `@${date}`,
    GNUPGHOME: process.env.GNUPGHOME,
  };
  const settings = [`i18n.commitEncoding=${header("encoding") ?? "UTF-8"}`];
  const args = ["commit-tree", "--gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), `${id}^{tree}`];
  return git.with({ env, settings, timeoutMs: SIGNING_TIMEOUT_MS }).text(args, { input: encodeName(`${message}\n`) });
}

async function readCommit(git: Git, id: string) {
  const [head = "", ...paragraphs] = (await git.run("cat-file", "commit", id)).split("\n\n");
  const header = (name: string) =>
    head
      .split("\n")
      .find((line) => line.startsWith(`${name} `))
      ?.slice(name.length + 1);
  return { header, message: paragraphs.join("\n\n") };
}

function emailIn(identity = ""): string | undefined {
  return /<(.*)>/.exec(identity)?.[1]?.toLowerCase();
}
