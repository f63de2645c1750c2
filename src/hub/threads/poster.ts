import { secretRefName } from "../../config/secrets.js";
import { findSource } from "../../core/rules/queries.js";
import type { ThreadSettings } from "../../core/rules/rule.js";
import type { Source } from "../../core/rules/settings.js";
import { parseThread } from "../../core/threads/posts.js";
import type { Post, PostOmission, PostResult } from "../../core/threads/types.js";
import type { Forge } from "../../forge/api.js";
import { createForge } from "../../forge/kinds.js";
import { isRefusal } from "../../sources/forges/client.js";
import { ServiceError } from "../../sources/source.js";
import { tryLock } from "../../store/lock.js";
import { nextPost } from "../../store/queries.js";
import { sleepUnlessAborted } from "../../system/timers.js";
import { DAY_MS } from "../../text/duration.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { asText } from "../../text/json.js";
import { createMask } from "../../text/mask.js";
import { describeUnmetRequirement } from "../../wording/faults.js";
import type { Deps } from "../engine/capabilities.js";
import { TimerLoop } from "../engine/timer-loop.js";
import { confidentialValues } from "../machine/confidential.js";
import { commentText, questionText } from "./comment-text.js";
import { postMarker } from "./marker.js";

/** How soon to try again when the comments are another hub's to make, or a commit has failed. */
const RECHECK_MS = 2000;
/** GitHub asks for a second between the requests that write. */
const GITHUB_PAUSE_MS = 1000;

export type PosterDeps = Deps<"home" | "store" | "machine" | "now" | "run" | "warn" | "isAnotherServing">;

/** Makes and edits the comments that are due, one at a time. A lock keeps two hubs from making the same one. */
export class Poster {
  private readonly forges = new Map<string, Forge>();
  readonly loop: TimerLoop = new TimerLoop({
    dueInMs: () => this.waitMsOf(nextPost(this.deps.store)),
    run: () => this.sendNext(),
    onError: (error) => {
      this.deps.warn(error);
      return RECHECK_MS;
    },
  });

  constructor(private readonly deps: PosterDeps) {}

  private waitMsOf(post: Post | undefined): number {
    const waitMs = (post?.dueAt ?? Infinity) - this.deps.now();
    // No retry waits for over a day, so such a time is from before the clock was set back.
    return post && waitMs > DAY_MS ? 0 : waitMs;
  }

  private async sendNext(): Promise<number | undefined> {
    const { deps } = this;
    const lock = tryLock(deps.home, "threads");
    if (!lock) return RECHECK_MS;
    try {
      const post = nextPost(deps.store);
      if (!post || this.waitMsOf(post) > 0) return undefined;
      const source = findSource(deps.store.state, post.source);
      const token = source?.secrets.token;
      // A serving hub may have the secret that this hub lacks.
      if (token && !deps.machine.secrets.resolve(token) && (await deps.isAnotherServing())) return RECHECK_MS;
      const result = await this.send(post, source).catch((error: unknown) => this.failureOf(post, error));
      await deps.run({ type: "report-post", post: post.id, result });
      const isPublicGitHub = source?.use === "github" && source.options.apiUrl === undefined;
      if (result.kind === "sent" && isPublicGitHub) await sleepUnlessAborted(GITHUB_PAUSE_MS, this.loop.signal);
      return undefined;
    } finally {
      lock.release();
    }
  }

  private async send(post: Post, source: Source | undefined): Promise<PostResult> {
    const { deps } = this;
    const { state } = deps.store;
    const { content } = post;
    const skip = (why: PostOmission): PostResult => ({ kind: "skipped", why, content });
    const { thread: settings } = state.get("rules", post.rule).rule;
    const thread = parseThread(post.subject);
    if (!source?.isForge || settings?.source !== source.name || !thread || this.isDiscussion(post))
      return skip("needless");

    const forge = this.forgeOf(source, thread.repo);
    const marker = postMarker(deps, post);
    const text = `${commentText(state, content)}\n\n${marker}`;
    // The comment may exist although the log lacks it: after a crash, a lost response or a restore.
    const edit = async (ref?: string) =>
      ref !== undefined && (await forge.editComment(thread, ref, text)) ? ref : undefined;
    const edited = (await edit(post.ref)) ?? (await edit((await forge.findComment(thread, marker))?.id));
    if (edited !== undefined) return { kind: "sent", ref: edited, content };

    const omission = await this.omissionOf(post, settings, forge);
    if (omission) return skip(omission);
    await deps.run({ type: "begin-post", post: post.id });
    return { kind: "sent", ref: (await forge.postComment(thread, text)).id, content };
  }

  /** Says why a comment that is not in its thread must not be made, if there is a reason. */
  private async omissionOf(
    { content }: Post,
    settings: ThreadSettings,
    forge: Forge,
  ): Promise<PostOmission | undefined> {
    if (!("card" in content)) return settings.status ? undefined : "needless";
    if (content.is !== "question" || settings.questions === "never") return "needless";
    if (settings.questions === "private" && !(await forge.isPrivate())) return "public";
    const text = questionText(this.deps.store.state.get("cards", content.card));
    const { redactSecrets } = await import("../../workspace/secret-scan.js");
    const masked = await redactSecrets(createMask(confidentialValues(this.deps))(text));
    return masked === text ? undefined : "secret";
  }

  private failureOf({ task, content }: Post, error: unknown): PostResult {
    // An issue that was deleted or moved has closed its subject, and is no fault of the token.
    if (isRefusal(error, 404, 410) && this.deps.store.state.get("tasks", task).subjectClosed)
      return { kind: "skipped", why: "needless", content };
    const details = error instanceof ServiceError ? error.details : {};
    return { kind: "failed", error: maskedErrorMessage(error, confidentialValues(this.deps)), ...details };
  }

  /** Whether the subject is one of GitHub's discussions, which are numbered like issues but have no such comments. */
  private isDiscussion({ task }: Post): boolean {
    const { state } = this.deps.store;
    return state
      .deliveriesAfter(task, 0, 1)
      .some(({ event }) => state.get("events", event).type.startsWith("discussion"));
  }

  private forgeOf({ use, options, secrets: { token: ref = "" } }: Source, repo: string): Forge {
    const token = this.deps.machine.secrets.resolve(ref);
    if (!token)
      throw new ServiceError(describeUnmetRequirement({ what: "secret", name: secretRefName(ref) }), {
        isLasting: true,
      });
    const kind = use === "github" || use === "gitlab" ? use : "gitea";
    const apiUrl = asText(options.apiUrl);
    const key = JSON.stringify([kind, apiUrl, repo, token]);
    const forge = this.forges.get(key) ?? createForge({ forge: kind, apiUrl }, repo, token);
    this.forges.set(key, forge);
    return forge;
  }
}
