import { chmodSync, chownSync, copyFileSync, linkSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { freePort, scratchFolder, startProgram, untilServing } from "./servers.js";
import { ROOT, SECRET } from "./world.js";

const NOBODY = 65_534;
const PASSWORD = "a-test-password";

/** A real Gitea on loopback, which lives until the test ends. */
export async function startGitea({ hasActions = false, signsMerges = false } = {}) {
  const folder = scratchFolder();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // Gitea refuses to run as root.
  const isRoot = process.getuid() === 0;
  const user = isRoot ? "nobody" : userInfo().username;
  const config = join(folder, "app.ini");
  writeFileSync(config, settings({ folder, port, user, hasActions }) + (signsMerges ? signingSettings(folder) : ""));
  if (isRoot) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const program = placeProgram(folder);
  const options = {
    cwd: folder,
    env: { PATH: "/usr/bin:/bin", HOME: folder, USER: user },
    extendEnv: false,
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  const command = (...args) => execa(program, ["--config", config, ...args], options);

  if (signsMerges) await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "key")], options);
  await command("migrate");
  const names = ["--username", "admin", "--email", "admin@example.test", "--password", PASSWORD];
  await command("admin", "user", "create", "--admin", "--must-change-password=false", ...names);
  const server = startProgram(program, ["--config", config, "web"], options);
  await untilServing(`${url}/api/healthz`);

  const apiUrl = `${url}/api/v1`;
  const withPassword = (login) => client(apiUrl, `Basic ${btoa(`${login}:${PASSWORD}`)}`);
  const gitea = {
    url,
    apiUrl,
    server,

    /** A new account without site rights, and a client that acts as it. */
    async user(login) {
      const account = { username: login, email: `${login}@example.test`, password: PASSWORD };
      await withPassword("admin").post("/admin/users", { ...account, must_change_password: false });
      return gitea.token(login, ["all"]);
    },

    async token(login, scopes) {
      const { sha1: token } = await withPassword(login).post(`/users/${login}/tokens`, { name: scopes.join(), scopes });
      return { login, token, ...client(apiUrl, `token ${token}`) };
    },
  };
  return gitea;
}

/** Each call gives the reply's JSON, and fails the test unless the status is 2xx. */
function client(apiUrl, authorization) {
  const call = (method) => async (path, body?) => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${apiUrl}${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${response.status} ${text}`).toBe(true);
    return text === "" ? undefined : JSON.parse(text);
  };
  const api = { get: call("GET"), post: call("POST"), put: call("PUT"), patch: call("PATCH"), delete: call("DELETE") };
  return {
    ...api,
    addHook: (repository, url, { events, form = false }) =>
      api.post(`/repos/${repository}/hooks`, {
        type: "gitea",
        active: true,
        events,
        config: { url, secret: SECRET, content_type: form ? "form" : "json" },
      }),
  };
}

/** The checkout may lie under a folder that `nobody` cannot enter. */
function placeProgram(folder) {
  const [installed, placed] = [join(ROOT, ".peers/bin/gitea"), join(folder, "gitea")];
  try {
    linkSync(installed, placed);
  } catch {
    copyFileSync(installed, placed);
    chmodSync(placed, 0o755);
  }
  return placed;
}

/** A branch that requires signatures takes a merge only if Gitea signs it, which it then does only for signed commits. */
function signingSettings(folder) {
  return `[repository.signing]
SIGNING_FORMAT = ssh
SIGNING_KEY = ${folder}/key.pub
SIGNING_NAME = Gitea
SIGNING_EMAIL = gitea@example.test
MERGES = commitssigned
`;
}

function settings({ folder, port, user, hasActions }) {
  return `RUN_USER = ${user}
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 3
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = ${hasActions}
`;
}
