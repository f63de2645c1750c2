import type { Git } from "./git.js";

/** A goal's branch in the user's repository. It only ever moves forward, to a commit that has passed verify. */
export class GoalBranch {
  private readonly ref: string;

  constructor(
    private readonly users: Git,
    readonly name: string,
  ) {
    this.ref = `refs/heads/${name}`;
  }

  /** Its tip. If there is no such branch yet, it begins at what `findBase` gives. */
  tip(findBase: () => string): string {
    // Of two that create it at once, one fails and finds the other's.
    if (!this.users.commit(this.ref)) this.users.ask("update-ref", this.ref, findBase(), "");
    const tip = this.users.commit(this.ref);
    if (!tip) throw new Error(`The branch ${this.name} could not be made. Is there a branch "autoloop" in its way?`);
    return tip;
  }

  /** False if somebody else has moved it since `from`. */
  advance(from: string, to: string): boolean {
    if (this.users.commit(this.ref) !== from) return false;
    // The clone's own merge ran with the agent's settings, so it is not taken on trust.
    if (this.users.ask("merge-base", "--is-ancestor", from, to) === undefined)
      throw new Error(`${to} lacks what is already on ${this.name}`);
    const checkout = this.checkout();
    try {
      // Moving a branch under its checkout would make the new commits look like the user's deletions.
      if (checkout)
        this.users.with({ cwd: checkout }).run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", to);
      else this.users.run("update-ref", this.ref, to, from);
      return true;
    } catch (error) {
      if (this.users.commit(this.ref) !== from) return false;
      throw error;
    }
  }

  private checkout(): string | undefined {
    const worktrees = this.users.run("worktree", "list", "--porcelain").split("\n\n");
    const own = worktrees
      .map((entry) => entry.split("\n"))
      .find((lines) => lines.includes(`branch ${this.ref}`) && !lines.some((line) => line.startsWith("prunable")));
    return own?.[0]?.replace(/^worktree /, "");
  }
}
