// What every forge's adapter must do. Each case takes a stage of its own, from stages.ts.
import { expect } from "vitest";
import { openPull } from "./stages.js";

/** A real forge works some things out in the background. */
const soon = (read) => expect.poll(read, { interval: 100 });
const blocksOf = (pull) => async () => (await pull.inspect()).blocks;

export const CONTRACT = {
  async "a branch gets one pull request, which is merged only at the given commit, and the branch is deleted"(stage) {
    const { forge } = stage;
    const { number, url, repo, request, head: first, inspect } = await openPull(stage);
    expect(await forge.open(request)).toEqual({ repo, number, url });
    const head = await stage.commit(request.branch, { "more.txt": "More\n" });
    await soon(inspect).toMatchObject({ state: "open", title: "Fix", head, base: "main", checks: [], blocks: [] });

    await expect(forge.merge(number, first, "squash")).rejects.toMatchObject({ details: { isLasting: true } });
    expect((await forge.read(number)).state).toBe("open");
    expect(await forge.merge(number, head, "squash")).toBe("merged");

    await forge.deleteBranch(request.branch, first);
    expect(await stage.tip(request.branch)).toBe(head);
    await forge.deleteBranch(request.branch, head);
    await forge.deleteBranch(request.branch, head);
    expect(await stage.tip(request.branch)).toBeUndefined();
    expect(await inspect()).toMatchObject({ state: "merged", head, mergeCommit: expect.stringMatching(/^\w{40}$/) });
    expect(await forge.madeSince(stage.now() - 600_000)).toEqual([
      { repo, number, url, branch: request.branch, body: "Closes #1" },
    ]);
    expect(await forge.madeSince(stage.now() + 600_000)).toEqual([]);
  },

  async "a fork's pull request is told from that of a branch with the same name"(stage) {
    const fork = await stage.fork();
    const [forked, own] = [await openPull(stage, { "fork.txt": "Fork\n" }, fork), await openPull(stage)];
    expect(forked.number).not.toBe(own.number);
    expect(await stage.forge.open(forked.request)).toMatchObject({ number: forked.number });
    expect(await stage.forge.madeSince(0, fork)).toMatchObject([{ number: forked.number }]);
    await soon(forked.inspect).toMatchObject({ head: forked.head, blocks: [] });

    await stage.forge.merge(forked.number, forked.head, "merge");
    await stage.forge.deleteBranch("autoloop/t1", forked.head, fork);
    expect([await stage.tip("autoloop/t1", fork), await stage.tip("autoloop/t1")]).toEqual([undefined, own.head]);
    await stage.close(own.number);
    expect(await own.inspect()).toMatchObject({ state: "closed", mergeCommit: undefined });
  },

  async "a required check is pending until it reports, and only the latest run of each check counts"(stage) {
    await stage.protect({ check: true });
    const { number, request, inspect } = await openPull(stage);
    const checks = async () => (await inspect()).checks;
    const missing = { name: stage.requiredCheck, state: "pending", isRequired: true, isMissing: true };
    expect(await checks()).toEqual([missing]);

    // There are more checks than fit on a page.
    for (const name of ["ci", "a", "b", "c", "d"]) await stage.report(number, name, name !== "ci");
    expect(await checks()).toContainEqual(expect.objectContaining({ name: "ci", state: "failed" }));
    await stage.report(number, "ci", true);
    const latest = await checks();
    expect(latest.map(({ name }) => name).toSorted()).toEqual([
      ...new Set(["a", "b", "c", "ci", "d", stage.requiredCheck]),
    ]);
    expect(latest.filter(({ state }) => state !== "passed")).toEqual([]);
    expect(latest.filter(({ isRequired }) => isRequired)).toMatchObject([{ name: stage.requiredCheck }]);

    await stage.commit(request.branch, { "more.txt": "More\n" });
    await soon(checks).toEqual([missing]);
  },

  async "a failed job comes with the end of its log, without colours, times or the clean-up"(stage) {
    const { number, inspect } = await openPull(stage);
    await stage.failJob(number, [...Array(2000).fill("installing"), "10%\r100%", "\u001B[31mexpected 2\u001B[0m"]);
    const job = async () => (await inspect()).checks.find(({ name }) => name.includes("test"));
    await soon(job).toMatchObject({ state: "failed" });
    const { summary } = await job();
    expect(summary).toMatch(/(^|\n)(installing\n){500,}100%\nexpected 2(\n.*(exit code 1.|Main npm test))?$/);
    expect(summary.length).toBeLessThan(10_000);
  },

  async "a moved base matters if it conflicts, or if the branch must be up to date"(stage) {
    const pull = await openPull(stage);
    await stage.commit("main", { "other.txt": "Other\n" });
    await soon(blocksOf(pull)).toEqual([]);
    await stage.protect({ upToDate: true });
    await soon(blocksOf(pull)).toEqual([{ is: "behind" }]);
    await expect(stage.forge.merge(pull.number, pull.head, "squash")).rejects.toMatchObject({
      details: { isLasting: true },
    });

    await stage.commit("main", { "fix.txt": "Fixed otherwise\n" });
    await soon(blocksOf(pull)).toContainEqual(expect.objectContaining({ is: "conflicts" }));
  },

  async "it says who is waited for, passes on what reviewers write, and knows a draft"(stage) {
    await stage.protect({ approvals: 1 });
    const pull = await openPull(stage);
    const { number, head } = pull;
    await soon(blocksOf(pull)).toEqual([{ is: "reviews", from: [], missing: 1 }]);
    await stage.requestReview(number, "ann");
    await soon(blocksOf(pull)).toEqual([{ is: "reviews", from: ["ann"], missing: 1 }]);
    await expect(stage.forge.merge(number, head, "squash")).rejects.toMatchObject({ details: { isLasting: true } });

    await stage.comment({ kind: "pull", number }, "tess", "Why?");
    await stage.commentOnLine(number, "ann", "Rename this", "fix.txt");
    await stage.review(number, "ann", false, "Add a test");
    await soon(blocksOf(pull)).toContainEqual({ is: "changes-requested", by: ["ann"] });
    await stage.review(number, "ann", true, "Looks good");
    await soon(blocksOf(pull)).toEqual([]);
    expect((await stage.forge.comments(number)).toSorted((a, b) => a.text.localeCompare(b.text))).toMatchObject([
      { by: "ann", text: "Add a test" },
      { by: "ann", text: "Rename this", path: "fix.txt", line: 1 },
      { by: "tess", text: "Why?" },
    ]);

    await stage.makeDraft(number);
    await soon(blocksOf(pull)).toEqual([{ is: "draft" }]);
  },

  async "a comment is posted, found, edited and answered, on an issue and on a pull request"(stage) {
    const { forge } = stage;
    const threads = [
      { kind: "issue", number: await stage.openIssue() },
      { kind: "pull", number: (await openPull(stage)).number },
    ];
    for (const thread of threads) {
      await stage.comment(thread, "ann", "A copy <!-- mark -->");
      expect(await forge.findComment(thread, "<!-- mark -->")).toBeUndefined();
      const { id } = await forge.postComment(thread, "Working <!-- mark -->");
      expect(await forge.editComment(thread, id, "完成 <!-- mark -->")).toBe(true);
      for (const text of ["a", "b", "c"]) await stage.comment(thread, "tess", text);
      const own = { id, by: "helper", text: "完成 <!-- mark -->", isBot: false, at: expect.any(Number) };
      expect(await forge.findComment(thread, "<!-- mark -->")).toMatchObject(own);
      expect(await forge.listComments(thread)).toMatchObject([
        { by: "ann" },
        own,
        { text: "a" },
        { text: "b" },
        { text: "c" },
      ]);
      await stage.deleteComment(thread, id);
      expect(await forge.editComment(thread, id, "Gone")).toBe(false);
    }
    await expect(forge.listComments({ kind: "issue", number: 99 })).rejects.toThrow(/answered (404|500)/);

    const logins = ["ann", "tess", "eve", "nobody"];
    expect(await Promise.all(logins.map((login) => forge.isMember(login)))).toEqual([true, false, false, false]);
    expect(await forge.isPrivate()).toBe(true);
    await stage.makePublic();
    expect(await forge.isPrivate()).toBe(false);
  },
};
