import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitForFolderLock } from "../../src/system/folder-lock.js";
import { snapshotFolderOf } from "../../src/workspace/checkout.js";
import { createCheckout } from "../support/checkouts.js";

const COMMIT = "git add -A; git commit -qm Work";

function cloning(files) {
  const world = createCheckout({ workspace: "clone" }, files);
  /** All that a refused take must leave as it is: refs, index entries, folders, links, and each file's mode and bytes. */
  const state = () =>
    world.sh(
      "git for-each-ref; git ls-files -s; ls .git | grep take || :; find . -path ./.git -prune -o -printf '%p %M %l\\n' -type f -exec cksum {} + | sort",
    );
  async function refusal(task = "t1", options = {}) {
    const before = state();
    const { exitCode, stderr } = await world.cli(["take", task], options);
    expect([exitCode, state()], stderr).toEqual([1, before]);
    return stderr;
  }
  return Object.assign(world, { refusal });
}

test("take merges around the user's staged, unstaged and ignored work, once, and `why` says so", async () => {
  const world = cloning({
    a: "1\n2\n3\n4\n5\n",
    staged: "old\n",
    edited: "old\n",
    dir: "file\n",
    ".gitignore": "*.env\n",
  });
  await world.work(`sed -i s/1/one/ a; rm dir; mkdir dir; echo new > dir/new; ${COMMIT}; echo ASK`);
  world.sh("echo mine > staged; git add staged; echo more >> staged; echo mine > edited; echo mine | tee draft x.env");
  const status = world.git("status", "--porcelain", "--ignored");

  expect(await world.ok("take", "t1")).toMatch(/Took t1 into main in \S+ 1 commit, 3 files\.\n {2}a\n/);
  expect(world.git("rev-parse", "HEAD")).toBe(world.git("rev-parse", "autoloop/t1"));
  expect(await world.json("take", "1")).toMatchObject({ how: "already", files: [] });
  expect(await world.json("tasks")).toMatchObject([{ takenInto: "main" }]);

  await world.answer("c1", "--text", `sed -i s/one/first/ a; ${COMMIT}`);
  expect((await world.json("tasks"))[0].takenInto).toBeUndefined();
  world.sh("sed -i s/5/five/ a; git commit -qm Mine a; git config merge.autoStash true");
  world.sh("git config branch.main.mergeOptions --squash");
  expect(await world.json("take", "t1")).toMatchObject({ how: "merge", into: "main", commits: 1, files: ["a"] });
  expect(world.git("log", "-1", "--format=%s by %an")).toBe("Merge branch 'autoloop/t1' by Test");
  expect(world.sh("cat a; git show HEAD:staged :staged; cat staged")).toBe(
    "first\n2\n3\n4\nfive\nold\nmine\nmine\nmore",
  );
  expect(world.git("status", "--porcelain", "--ignored")).toBe(status);
  expect((await world.ok("why", "t1")).match(/cli:\S+ (took|found) the work of t1/g)).toHaveLength(2);
});

test("take changes nothing if there is a conflict, an operation in progress, or the user's work in the way", async () => {
  const world = cloning({ a: "a\n", b: "b\n", c: "c\n", "lib/x": "x\n", ".gitignore": "*.env\nout\n" });
  await world.work(
    `echo task | tee a b c new x.env; mkdir out; echo task > out/y; rm -r lib; echo task > lib; git add -f x.env out; ${COMMIT}`,
  );
  world.sh("echo mine | tee a new x.env out; echo mine > b; git add b; rm c");
  expect(await world.refusal()).toContain("ignored work in a, b, c, new, out, x.env. Commit, stash");
  world.sh("git reset -q --hard; git clean -qfx; git update-index --assume-unchanged a; echo mine > a");
  expect(await world.refusal()).toContain("ignored work in a.");
  world.sh("git update-index --no-assume-unchanged a; git checkout a; echo mine > lib/kept.env");
  expect(await world.refusal()).toMatch(/Nothing was changed: [^]*lib/);

  world.sh("rm lib/kept.env; echo mine | tee a b; git commit -qam Mine");
  expect(await world.refusal()).toContain(
    "t1 conflicts with main in a, b. To resolve that by hand: git merge autoloop/t1",
  );
  world.sh("! git merge autoloop/t1");
  expect(await world.refusal()).toContain("a merge is in progress");
  world.sh("git merge --abort; ! git rebase autoloop/t1");
  expect(await world.refusal()).toContain("a rebase is in progress");
  world.sh("git rebase --abort; git checkout -q --detach");
  expect(await world.refusal()).toContain("Check out a branch first");
  world.sh(
    "git checkout -q main; git branch -D autoloop/t1; git reflog expire --expire=now --all; git gc -q --prune=now",
  );
  expect(await world.refusal()).toContain("the commits of t1 are no longer in");
  expect((await world.facts()).map(({ type }) => type)).not.toContain("task.taken");
});

test("take refuses a task with nothing to merge, and an agent in a round", async () => {
  const world = cloning();
  await world.work("echo draft > draft; echo ASK");
  expect(await world.refusal()).toMatch(/t1 has no branch yet, so .* not on its branch is in \S+clone\. .* say t1/);
  const env = { ...world.env, AUTOLOOP_CONTEXT: join(world.home, "rounds/r1/context.json") };
  expect(await world.refusal("t1", { env })).toContain("from inside its round");
  world.setRule({});
  await world.work("echo new > new");
  expect(await world.refusal("t2")).toContain("t2 worked in place");
  expect(await world.refusal("t9")).toContain("There is no task t9");
});

test("take runs none of the agent's hooks, filters, merge drivers or programs", async () => {
  const files = {
    ".gitattributes": "*.txt filter=own\nlock merge=own\n",
    "run.sh": "cat\n",
    "z.txt": "z\n",
    lock: "0\n",
  };
  const world = cloning(files);
  const mark = join(world.root, "ran");
  const script = `printf '#!/bin/sh\\ntouch ${mark}\\ncat\\n'`;
  const hooks = ["post-merge", "post-index-change", "reference-transaction"].map((name) => `hooks/${name}`).join(" ");
  await world.work(`mkdir hooks bin; ${script} | tee run.sh bin/git ${hooks}; chmod +x hooks/* bin/*; ${COMMIT}`);
  await world.work(`echo task > z.txt; ${COMMIT}`);
  await world.work(`echo task > lock; ${COMMIT}`);
  await world.work(`echo '[core]' > team.config; ${COMMIT}`);
  await world.work(`echo task > plain; ${COMMIT}`);
  world.sh(
    "echo mine > lock; git commit -qam Mine; git config core.hooksPath hooks; git config include.path ../team.config",
  );
  world.sh("for key in filter.own.clean filter.own.smudge merge.own.driver; do git config $key 'sh run.sh'; done");
  // With a time in the future, git compares the file's content, through its filter, whenever it looks for changes.
  world.sh("touch -d tomorrow z.txt; git update-index --refresh");

  const env = { ...world.env, PATH: `${world.project}/bin:${world.env.PATH}` };
  expect(await world.cli(["take", "t1"], { env })).toMatchObject({ exitCode: 0, stderr: "" });
  expect((await world.cli(["take", "t2"])).stderr).toMatch(/could run the agent's code, .* z\.txt\./);
  expect((await world.cli(["take", "t3"])).stderr).toContain("conflicts with main in lock");
  expect((await world.cli(["take", "t4"])).stderr).toMatch(/could run the agent's code, .* team\.config\./);
  await world.ok("take", "t5");
  expect(existsSync(mark)).toBe(false);
  // The user's own git does run that code.
  world.sh("git update-ref refs/heads/other HEAD");
  expect(existsSync(mark)).toBe(true);
});

test("take keeps an ignored folder, and respects the lock of a round in place", async () => {
  const world = cloning({ ".gitignore": "out\n" });
  await world.work(`echo task | tee first out z; git add -f out; ${COMMIT}`);
  world.sh("mkdir out; echo mine > out/kept; git commit -q --allow-empty -m Mine");
  expect(await world.refusal()).toMatch(/Nothing was changed: [^]*out/);
  world.sh("rm -r out");

  const lock = await waitForFolderLock(join(snapshotFolderOf(world.home, world.project), "lock"), 0);
  expect(await world.refusal().finally(() => lock.release())).toContain("a round or another command is at work");

  expect(await world.json("take", "t1")).toMatchObject({ how: "merge", files: ["first", "out", "z"] });
});

test("if git fails while it writes the files or moves the branch, take puts everything back", async () => {
  const world = cloning({ edited: "old\n", gone: "old\n", "dir/x": "x\n", file: "f\n", mine: "old\n" });
  const outside = join(world.root, "outside");
  world.write(join(outside, "x"), "not the checkout's\n");
  world.sh("ln -s edited link; git add link; git commit -qm Link; chmod 600 edited; chmod 700 dir");
  await world.work(`rm -r gone dir file link; ln -s ${outside} dir; mkdir -p file new/deep
    echo task | tee edited file/y new/deep/y link z; ${COMMIT}`);
  world.sh("echo staged > mine; git add mine; echo unstaged >> mine");

  // `z` is the last file that git writes.
  world.sh("echo 'z filter=broken' > .git/info/attributes; git config filter.broken.smudge 'git-lfs no-such-command'");
  world.sh("git config filter.broken.required true");
  expect(await world.refusal()).toMatch(/Nothing was changed: [^]*smudge filter broken failed/);
  world.sh("rm .git/info/attributes; touch .git/refs/heads/main.lock");
  expect(await world.refusal()).toMatch(/Nothing was changed: [^]*main\.lock/);
  expect(world.sh(`git status --porcelain; cat ${outside}/x`)).toBe("MM mine\nnot the checkout's");

  world.sh("rm .git/refs/heads/main.lock");
  await world.ok("take", "t1");
  expect(world.sh("git status --porcelain; cat z; ls .git | grep take || :")).toBe("MM mine\ntask");
});

test("take merges, follows renames and names conflicts with a git that has no `merge-tree --write-tree`", async () => {
  const world = cloning({ a: "1\n2\n3\n4\n5\n", b: "b\n", mine: "old\n" });
  await world.work(`sed -i s/1/one/ a; echo new > new; ${COMMIT}`);
  await world.work(`echo task > b; ${COMMIT}`);
  world.sh(
    "git mv a moved; sed -i s/5/five/ moved; echo mine > b; git commit -qam Mine; echo staged > mine; git add mine",
  );
  const old = `#!/bin/sh\ncase " $* " in *" merge-tree "*) exit 129;; esac\nexec ${world.sh("command -v git")} "$@"\n`;
  world.write(join(world.root, "old/git"), old, 0o755);
  const env = { ...world.env, PATH: `${world.root}/old:${world.env.PATH}` };

  expect(await world.refusal("t2", { env })).toContain("t2 conflicts with main in b.");
  expect((await world.cli(["take", "t1"], { env })).stdout).toContain("1 commit, 2 files");
  expect(world.sh("cat moved new; git status --porcelain")).toBe("one\n2\n3\n4\nfive\nnew\nM  mine");
});
