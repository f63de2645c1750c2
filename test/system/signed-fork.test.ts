import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { startGitea } from "../support/gitea.js";
import { createWorld } from "../support/world.js";

const REPO = "/repos/alice/app";

test("on a real Gitea that requires signatures, work from a fork is signed, waits for a maintainer, and is merged", async () => {
  const [gitea, world] = [await startGitea({ signsMerges: true }), createWorld()];
  const [alice, bob] = [await gitea.user("alice"), await gitea.user("bob")];
  await alice.post("/user/repos", { name: "app", default_branch: "main" });
  world.initGit();
  const addressFor = ({ login, token }) => `${gitea.url.replace("//", `//${login}:${token}@`)}/${login}/app.git`;
  world.git("push", "--quiet", addressFor(alice), "main");
  await expect.poll(() => alice.get(REPO)).toMatchObject({ empty: false });
  await bob.post(`${REPO}/forks`, {});
  await alice.post(`${REPO}/contents/news.txt`, { content: btoa("Newer than the fork\n") });
  await alice.post(`${REPO}/branch_protections`, { rule_name: "main", require_signed_commits: true });
  world.git("remote", "add", "origin", `${gitea.url}/alice/app.git`);
  world.git("config", "--global", "user.email", "bob@example.test");

  const agent = world.script(({ round, childProcess }) => {
    const sh = (text) => childProcess.execSync(text, { encoding: "utf8" });
    sh(
      `echo ${round} > a.txt && git add . && git commit -m 'Try ${round}' -m 'Für dich' --author 'Ann <ann@example.test>'`,
    );
    return { summary: `Keys seen: ${sh("gpg --list-secret-keys 2>/dev/null | grep -c bob@ || true").trim()}` };
  });
  const deliver = { forge: "gitea", token: bob.token, apiUrl: gitea.apiUrl, checks: false, fork: "mine", sign: true };
  world.rules(agent, { verify: "test -f news.txt", deliver });
  const cardText = async () => (await world.json("cards")).map(({ text }) => text).join();
  const look = async () => (await world.ok("tick"), (await world.json("tasks"))[0]);

  await world.ok("run", "work");
  expect(await cardText()).toContain('has no remote "mine". Add your fork there: git remote add mine ADDRESS');
  world.git("remote", "add", "mine", `${gitea.url}/bob/app.git`);
  await world.ok("answer", "c1", "continue");
  expect(await cardText()).toContain("could not be signed. See that `git commit -S` works");

  const gpg = (...args) => execa("gpg", ["--batch", ...args], { env: world.env, extendEnv: false });
  await gpg("--passphrase", "", "--quick-generate-key", "Test <bob@example.test>", "ed25519", "sign");
  await bob.post("/user/gpg_keys", { armored_public_key: (await gpg("--armor", "--export")).stdout });
  await world.ok("answer", "c2", "continue");
  await expect
    .poll(async () => (await look()).reason)
    .toMatch(/^waits for a maintainer \(.*may not merge into main\): http/);
  const first = await alice.get(`${REPO}/pulls/1`);
  expect(first).toMatchObject({ title: "Keys seen: 0", head: { repo: { full_name: "bob/app" } } });

  // The next round builds on the signed commit, so nothing is pushed by force.
  await world.ok("say", "t1", "Once more");
  await expect.poll(() => alice.get(`${REPO}/pulls/1/commits`)).toHaveLength(2);
  const signed = { author: { name: "Ann" }, verification: { verified: true } };
  expect(await alice.get(`${REPO}/pulls/1/commits`)).toMatchObject([
    { commit: { ...signed, message: "Try 2\n\nFür dich\n" } },
    { commit: signed, sha: first.head.sha },
  ]);

  await expect.poll(() => alice.post(`${REPO}/pulls/1/merge`, { Do: "squash" }), { interval: 300 }).toBeUndefined();
  expect(await look()).toMatchObject({ state: "done", verified: true });
  expect([world.git("ls-remote", "mine", "refs/heads/autoloop/*"), await world.json("cards")]).toEqual(["", []]);

  // More work after the merge gets a new pull request, with only that work. This time the key is an SSH key.
  const key = join(world.userHome, "signing-key");
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  world.git("config", "gpg.format", "ssh");
  world.git("config", "user.signingkey", key);
  await world.ok("say", "t1", "And a follow-up");
  const [commit, ...others] = await alice.get(`${REPO}/pulls/2/commits`);
  expect([commit.commit, others]).toMatchObject([
    { message: expect.stringMatching(/^Try 3/), verification: { signature: expect.stringContaining("SSH SIGNATURE") } },
    [],
  ]);
}, 180_000);
