import { expect, test } from "vitest";
import { withGoal } from "../../support/goals.js";

test.each(["failed", "stopped"])("a todo remembers its task that has %s", (ending) => {
  const core = withGoal();
  core.add();
  core.wait(0);
  core.dispatch();
  expect(core.todo("d1")).toMatchObject({ task: "t1" });
  if (ending === "stopped") core.when({ type: "stop-task", task: "t1", by: "ann" });
  else core.finish("r1", { kind: "failed", error: "It broke" });
  expect(core.task("t1").state).toBe(ending);
  expect([core.todo("d1").task, core.todo("d1").lastTask]).toEqual([undefined, "t1"]);
});
