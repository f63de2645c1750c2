import { given, rule } from "./core.js";

export const THREAD = { source: "forge", subject: "acme/app#1" };
export const STATUS = JSON.stringify(["forge", "acme/app#1", "work"]);

/** The core with one rule that comments in the threads of a forge. */
export function givenThread(fields = {}) {
  const forge = { use: "github", secret: "env:SECRET", token: "env:TOKEN" };
  const core = given([rule({ when: { source: "forge" }, thread: true, ...fields })], {
    sources: { forge, other: forge },
    agents: { script: { use: "command", command: "./fix" } },
  });
  const sender = { ...THREAD, actor: "Ann", standing: "member" };
  const post = (id = STATUS) => core.state.find("posts", id);
  const report = (result, id = STATUS) => core.when({ type: "report-post", post: id, result });
  return {
    core,
    post,
    report,
    open: (event = {}) => core.emit({ ...sender, type: "issues.opened", ...event }),
    send: (id = STATUS, ref = "10") => report({ kind: "sent", ref, content: post(id).content }, id),
    comment: (text, { id = "20", author = {}, ...event } = {}) =>
      core.when({
        type: "receive-comment",
        author: { role: "member", account: { service: "forge", id: event.actor ?? "Ann" }, ...author },
        event: { ...sender, type: "issue_comment.created", ...event },
        comment: { id, text },
      }),
  };
}

/** The part of a round's result that proposes an action which needs approval. */
export const PROPOSAL = {
  reply: { outcome: "done", action: { command: "./go", cwd: "/app", verdict: "ask", category: "deploying", env: [] } },
};
