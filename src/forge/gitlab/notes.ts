import type { PullComment } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import { isGitlabBot } from "../../sources/gitlab/members.js";
import { shorten } from "../../text/phrases.js";
import type { ForgeThreads, ThreadComment, ThreadId } from "../api.js";
import { findMarked, isTrue, MAX_COMMENT_LENGTH, unexpectedReply } from "../common.js";
import { unlessRefused, type RepositoryClient } from "../repository-client.js";

// GitLab calls comments notes. One list has the plain comments, those on lines, and GitLab's own record of changes.

export function noteThreads(api: RepositoryClient): ForgeThreads {
  const listComments = async (thread: ThreadId) => (await listNotes(api, thread)).filter(isComment).map(parseNote);
  let username: string | undefined;
  const isOwn = async ({ by }: ThreadComment) =>
    by === (username ??= fieldReader((await api.client.call("/user")).data).at("username"));
  return {
    listComments,
    findComment: async (thread, marker) => findMarked(await listComments(thread), marker, isOwn),
    postComment: async (thread, text) =>
      parseNote(await api.send("POST", notesPath(thread), { body: defuseQuickActions(text) })),
    async editComment(thread, id, text) {
      const sent = api.send("PUT", `${notesPath(thread)}/${Number(id)}`, { body: defuseQuickActions(text) });
      return (await unlessRefused(sent, 404)) !== undefined;
    },
  };
}

/** Lists what people have written on a merge request and on its lines. */
export async function listFeedback(api: RepositoryClient, number: number): Promise<PullComment[]> {
  return (await listNotes(api, { kind: "pull", number })).filter(isComment).flatMap((note) => {
    const { at } = fieldReader(note);
    const { id, by, text, isBot } = parseNote(note);
    if (isBot || !text.trim()) return [];
    const line = Number(at("position.new_line") ?? at("position.old_line")) || undefined;
    return { id: `note ${id}`, by, text: shorten(text, MAX_COMMENT_LENGTH), path: at("position.new_path"), line };
  });
}

/** Lists all notes, oldest first, so that a new one moves no other to a page that has been read. */
export function listNotes(api: RepositoryClient, thread: ThreadId): Promise<unknown[]> {
  return api.list(`${notesPath(thread)}?order_by=created_at&sort=asc`);
}

/** Puts an invisible character before a line's first slash. GitLab would run a line such as `/merge` as a command. */
export function defuseQuickActions(text: string): string {
  return text.replaceAll(/^([ \t]*)\//gm, "$1\u2060/");
}

function notesPath({ kind, number }: ThreadId): string {
  return `/${kind === "pull" ? "merge_requests" : "issues"}/${number}/notes`;
}

/** An internal note is left out, because the agent might repeat it where everybody can read it. */
function isComment(note: unknown): boolean {
  return !["system", "internal", "confidential"].some((flag) => isTrue(note, flag));
}

function parseNote(note: unknown): ThreadComment {
  const { at } = fieldReader(note);
  const [id, postedAt, by = "ghost"] = [at("id"), Date.parse(at("created_at") ?? ""), at("author.username")];
  if (!id || Number.isNaN(postedAt)) throw unexpectedReply("comment");
  return { id, by, text: at("body") ?? "", at: postedAt, isBot: isGitlabBot(by) };
}
