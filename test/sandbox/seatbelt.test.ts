import { join } from "node:path";
import { expect, test } from "vitest";
import { seatbelt } from "../../src/sandbox/seatbelt.js";
import { View } from "../../src/sandbox/view.js";
import { createWorld } from "../support/world.js";

// This checks the profile's text only. Whether macOS obeys it is for the self-test to prove, on the user's machine.
test("paths travel as parameters, and a deeper one comes later, so that it wins", () => {
  const world = createWorld();
  const hostile = world.write(join(world.project, '") (allow default) ("'), "");
  const view = new View("read");
  view.set(hostile, "write");
  view.set(world.userHome, "hide");

  const argv = seatbelt("sandbox-exec", view);
  expect(argv.slice(0, -1)).toEqual(["sandbox-exec", "-D", `P0=${world.userHome}`, "-D", `P1=${hostile}`, "-p"]);
  expect(argv.at(-1)).toMatch(
    /\(deny file-write\*\)[^]*\(deny file-read-data .*"P0"[^]*\(allow file-read\* file-write\* .*"P1"/,
  );
  expect(argv.at(-1)).not.toContain(world.userHome);
});
