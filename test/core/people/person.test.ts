import { expect, test } from "vitest";
import { hasRole, isApprover, nameInLog, nameOfAccount, OWNER, ROLES } from "../../../src/core/people/person.js";

const PEOPLE = { ann: ["chat:7", "forge:AnnS"], bob: ["chat:8"] };
const at = (service, id, name?) => ({ name, role: "member", account: { service, id } });

test.each([
  ["none", []],
  ["viewer", ["viewer"]],
  ["member", ["viewer", "member"]],
  ["owner", ["viewer", "member", "owner"]],
  ["admin", []],
])("the role %s has %j, and never a role that is not named", (role, expected) => {
  expect([...ROLES, undefined].filter((needed) => hasRole({ role }, needed))).toEqual(expected);
});

test.each([
  [OWNER, [], true],
  [{ name: "ann", role: "owner" }, ["bob"], true],
  [{ name: "ann", role: "viewer" }, ["ann"], false],
  [{ name: "ann", role: "viewer" }, undefined, false],
  [{ name: "ann", role: "none" }, ["ann"], false],
  [{ name: "ann", role: "member" }, undefined, true],
  [{ name: "ann", role: "member" }, [], false],
  [{ name: "ann", role: "member" }, ["bob", "ANN"], true],
  [{ name: "ann", role: "member" }, ["chat:7", "7", "chat:ann"], false],
  [{ role: "member" }, undefined, true],
  [{ role: "member" }, ["ann"], false],
  [at("chat", "7", "ann"), ["ann"], true],
  [at("chat", "7", "ann"), ["7"], true],
  [at("chat", "9"), ["chat:9"], true],
  [at("chat", "9"), ["team:9", "chat:99", "99"], false],
  [at("forge", "Cy"), ["forge:cY"], true],
  [at("forge", "ann"), ["Ann"], false],
  [at("forge", "ann"), ["forge:ann"], true],
  [at("forge", "owner"), ["owner"], false],
  [at("forge", "constructor"), ["constructor"], true],
])("%j under %j: %s", (person, approvers, expected) => {
  expect(isApprover(person, approvers, PEOPLE)).toBe(expected);
});

test("an account has a name only in its own service, and the log gives both", () => {
  const accounts = [at("chat", "8"), at("forge", "anns"), at("team", "7"), at("forge", "ann")].map(
    ({ account }) => account,
  );
  const names = accounts.map((account) => nameOfAccount(PEOPLE, account));
  expect(names).toEqual(["bob", "ann", undefined, undefined]);
  expect(accounts.map((account, index) => nameInLog({ name: names[index] }, account))).toEqual([
    "chat:8 as bob",
    "forge:anns as ann",
    "team:7",
    "forge:ann",
  ]);
  expect(nameInLog({ name: "ann" }, { service: "phone", id: "Ann" })).toBe("phone:Ann");
});
