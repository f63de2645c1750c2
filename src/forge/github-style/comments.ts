import type { PullComment } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import { shorten } from "../../text/phrases.js";
import type { ForgeThreads, ThreadComment, ThreadId } from "../api.js";
import { findMarked, MAX_COMMENT_LENGTH, unexpectedReply } from "../common.js";
import { unlessRefused, type RepositoryClient } from "../repository-client.js";

// The calls about comments that Gitea has copied from GitHub. On both, a pull request is also an issue.

export function issueThreads(api: RepositoryClient, isMember: (login: string) => Promise<boolean>): ForgeThreads {
  const listComments = async ({ number }: ThreadId) =>
    (await api.list(`/issues/${number}/comments`)).map(parseThreadComment);
  let user: unknown;
  const isOwn = async ({ by, isBot }: ThreadComment) => {
    user ??= (await unlessRefused(api.client.call("/user"), 403))?.data;
    // A GitHub App's token may not ask who it is, nor may a Gitea token without the scope read:user.
    return user ? fieldReader(user).at("login") === by : isBot || isMember(by);
  };
  return {
    listComments,
    findComment: async (thread, marker) => findMarked(await listComments(thread), marker, isOwn),
    postComment: async ({ number }, body) =>
      parseThreadComment(await api.send("POST", `/issues/${number}/comments`, { body })),
    editComment: async (_, id, body) =>
      (await unlessRefused(api.send("PATCH", `/issues/comments/${Number(id)}`, { body }), 404)) !== undefined,
  };
}

/** Parses comments or reviews, and leaves out the empty ones and those of bots. `kind` keeps lists' ids apart. */
export function parseFeedback(kind: string, items: unknown[]): PullComment[] {
  return items.flatMap((item) => {
    const { at } = fieldReader(item);
    const [by, text, line] = [
      at("user.login"),
      at("body"),
      Number(at("line") ?? at("original_line") ?? at("position")),
    ];
    if (!by || !text?.trim() || isByBot(item)) return [];
    const place = { path: at("path"), line: line || undefined };
    return { id: `${kind} ${at("id")}`, by, text: shorten(text, MAX_COMMENT_LENGTH), ...place };
  });
}

function parseThreadComment(item: unknown): ThreadComment {
  const { at } = fieldReader(item);
  const [id, postedAt] = [at("id"), Date.parse(at("created_at") ?? "")];
  if (!id || Number.isNaN(postedAt)) throw unexpectedReply("comment");
  // The comment of a deleted account has no user.
  const by = at("user.login") ?? "ghost";
  return { id, by, text: at("body") ?? "", at: postedAt, isBot: isByBot(item), url: at("html_url") };
}

/** Gitea's own users, such as the one that workflows act as, have negative ids. */
function isByBot(item: unknown): boolean {
  const { at } = fieldReader(item);
  return at("user.type") === "Bot" || Number(at("user.id")) < 0;
}
