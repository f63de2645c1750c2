import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

// The timeouts only end a test that hangs. No test asserts how long anything takes.
const shared = { testTimeout: 120_000, hookTimeout: 60_000, expect: { poll: { timeout: 30_000, interval: 25 } } };

// With no earlier run to go by, vitest starts the largest files first. A small slow one would then run last, and alone.
const SLOWEST =
  /\/(system\/(busy-repository|gate|agents|toolchains(-node)?|channels|cluster|pull-requests|install)|runner\/(actions|round)|core\/promises|campaigns\/mutants)\.test/;
class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(!SLOWEST.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowestFirst },
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          // Loading the source afresh for each file would take a fifth of the run. So `vi.mock` is of no use here.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          include: ["test/**/*.test.ts"],
          exclude: [
            "test/{system,campaigns}/**",
            "test/runner/**/{actions,verify,changed-tests}.test.ts",
            "test/workspace/{clone,undo}.test.ts",
          ],
          env: { TEST_SANDBOX: "off" },
        },
      },
      // What runs agents runs here, in the sandbox. Rounds and crashes differ without it, so they are in both projects.
      // So are the forges' tests, because only here do the fakes check each call against the API's description.
      {
        test: {
          ...shared,
          name: "system",
          include: [
            "test/{system,workspace}/*.test.ts",
            "test/runner/**/*.test.ts",
            "test/hub/jobs/crashes.test.ts",
            "test/forge/*.test.ts",
          ],
          exclude: ["test/runner/**/{test-files,bytecode}.test.ts", "test/workspace/undo-property.test.ts"],
          env: { TEST_SANDBOX: "required", TEST_API_DESCRIPTIONS: "required" },
        },
      },
      {
        test: {
          ...shared,
          name: "campaigns",
          include: ["test/campaigns/**/*.test.ts"],
          testTimeout: process.env.SIZE ? 0 : 300_000,
          env: { TEST_SANDBOX: "off" },
        },
      },
      { test: { ...shared, name: "bench", include: ["bench/*.bench.ts"], env: { TEST_SANDBOX: "off" } } },
    ],
  },
});
