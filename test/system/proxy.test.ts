import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, fetch } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { freePort, startProgram } from "../support/servers.js";
import { createWorld, githubRequest, issue, ROOT, SECRET } from "../support/world.js";

// Caddy signs the certificate itself, tells nobody to trust it, and stays on loopback.
const LOCAL =
  "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n}\n";
const [whole, hooksOnly] = Array.from(
  readFileSync(join(ROOT, "INSTALL.md"), "utf8").matchAll(/```caddyfile\n([^]*?)```/g),
  ([, text]) => text,
);

async function behind(caddyfile) {
  const world = createWorld();
  const host = `localhost:${await freePort()}`;
  const origin = `https://${host}`;
  const agent = world.script(() => ({ ask: { title: "Colour?", options: ["Blue"] } }));
  world.rules(
    agent,
    { when: { source: "github" } },
    { publicUrl: origin, sources: { github: { use: "github", secret: SECRET } } },
  );
  const { url } = await world.serve();
  const config = LOCAL + caddyfile.replace("autoloop.example.com", host).replace("127.0.0.1:3350", new URL(url).host);
  startProgram("caddy", ["run", "--config", world.write(join(world.root, "Caddyfile"), config)], {
    env: { HOME: world.userHome },
  });

  const root = join(world.userHome, ".local/share/caddy/pki/authorities/local/root.crt");
  await expect.poll(() => existsSync(root) && readFileSync(root, "utf8")).toContain("END CERTIFICATE");
  const dispatcher = new Agent({ connect: { ca: readFileSync(root), family: 4 } });
  onTestFinished(() => dispatcher.destroy());
  const call = (path, request = {}) => fetch(origin + path, { dispatcher, ...request });
  await expect.poll(() => call("/hooks/github", { method: "POST" }).then(({ status }) => status, String)).toBe(401);
  return { world, origin, call };
}

test("INSTALL.md's proxy carries webhooks, the sign-in and the inbox's live updates over TLS", async () => {
  const { world, origin, call } = await behind(whole);
  const ticket = new URL((await world.json("open")).publicUrl).hash.slice(1);
  const login = await call("/api/login", { method: "POST", headers: { origin, "autoloop-ticket": ticket } });
  expect(login.headers.get("set-cookie")).toContain("Secure");
  const headers = { cookie: login.headers.get("set-cookie").split(";")[0], "autoloop-key": (await login.json()).key };

  const live = (await call("/api/live", { headers })).body.getReader();
  expect((await call("/hooks/github", githubRequest("issues", issue()))).status).toBe(202);
  expect(await live.read()).toMatchObject({ done: false });
  await expect.poll(async () => (await call("/api/cards", { headers })).text()).toContain("Colour?");
});

test("its narrow one carries webhooks and nothing else", async () => {
  const { call } = await behind(hooksOnly);
  expect((await call("/hooks/github", githubRequest("issues", issue()))).status).toBe(202);
  for (const path of ["/", "/login", "/api/cards", "/metrics"]) expect((await call(path)).status).toBe(404);
});
