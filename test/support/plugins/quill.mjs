import { defineAgent, z } from "autoloop/plugin";

export default defineAgent({
  apiVersion: 1,
  use: "quill",
  program: ["quill", "--print"],
  settings: z.object({ licence: z.string().min(1) }),
  secretKeys: ["licence"],
  async run(round, { licence }) {
    const lines = [];
    const env = { ...round.env, QUILL_LICENCE: licence };
    const program = round.start({ argv: round.program, env, onLine: (line) => lines.push(line) });
    program.write(round.prompt);
    program.endInput();
    const { exitCode, errorOutput } = await program.exited;
    if (exitCode !== 0) return { kind: "failed", error: `Quill failed: ${errorOutput}` };
    return { kind: "replied", message: lines.join("\n") };
  },
  sample: { settings: (model) => ({ program: model, licence: "a-made-up-licence" }) },
});
