import { expect, test } from "vitest";
import { repositoryNameIn } from "../../src/git/addresses.js";

const BELOW_A_PATH = { forge: "gitlab", apiUrl: "https://example.com/gitlab/api/v4" };

test.each([
  ["git@github.com:acme/app.git", { forge: "github" }, "acme/app"],
  ["https://example.com/gitea/acme/app", { forge: "gitea" }, "acme/app"],
  ["git@gitlab.com:acme/web/app.git", { forge: "gitlab" }, "acme/web/app"],
  ["https://ann:secret@gitlab.com/acme/web/app.git/", { forge: "gitlab" }, "acme/web/app"],
  ["https://example.com/gitlab/acme/web/app.git", BELOW_A_PATH, "acme/web/app"],
  ["ssh://git@example.com:2222/gitlab/app.git", BELOW_A_PATH, "gitlab/app"],
  ["https://gitlab.com/acme", { forge: "gitlab" }, undefined],
])("the repository at %s on %j is %s", (address, forge, name) => {
  expect(repositoryNameIn(address, forge)).toBe(name);
});
