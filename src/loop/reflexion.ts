import { AutoloopError } from "../text/errors.js";
import { runLoop } from "./loop.js";
import type { LoopOptions, LoopResult } from "./parts.js";

const MOST_LESSONS = 10;

export interface Episode<Task, Output> {
  task: Task;
  output?: Output;
  feedback?: string;
}

/** Scores an episode from 0 to 1. A score only ever feeds the reflection. */
export type Evaluator<Task, Output> = (episode: Episode<Task, Output>) => number | Promise<number>;

export interface ReflexionOptions<Task, Input, Output> {
  tasks: Task[];
  /** One attempt at a task, given the lessons so far. */
  loop: (task: Task, lessons: string[]) => LoopOptions<Input, Output>;
  attempts: number;
  evaluator: Evaluator<Task, Output>;
  /** Proposes a lesson from a failed attempt. It is on trial for the next. */
  reflect: (episode: Episode<Task, Output>, score: number) => string | undefined | Promise<string | undefined>;
  lessons?: string[];
  /** After every `size` tasks a challenger may be proposed. It never sees `heldOut`, which judges it. */
  epoch?: {
    size: number;
    propose: (
      episodes: Episode<Task, Output>[],
    ) => Evaluator<Task, Output> | undefined | Promise<Evaluator<Task, Output> | undefined>;
    heldOut: (Episode<Task, Output> & { passed: boolean })[];
    folds?: number;
  };
}

export interface ReflexionResult<Task, Output> {
  /** Each task's last attempt. They end early at one that awaits a person. */
  results: LoopResult<Output>[];
  lessons: string[];
  evaluator: Evaluator<Task, Output>;
}

/** Retries each task with a reflection on its last failure. Verify alone decides success, and which lessons are kept. */
export async function reflexion<Task, Input = undefined, Output = string>(
  options: ReflexionOptions<Task, Input, Output>,
): Promise<ReflexionResult<Task, Output>> {
  const { tasks, loop, attempts, reflect, epoch } = options;
  if (!Number.isInteger(attempts) || attempts < 1)
    throw new AutoloopError("usage", "`attempts` must be a whole number, 1 or more.");
  let { evaluator, lessons = [] } = options;
  const results: LoopResult<Output>[] = [];
  const episodes: Episode<Task, Output>[] = [];

  for (const [index, task] of tasks.entries()) {
    let onTrial: string[] = [];
    for (let attempt = 1; attempt <= attempts; attempt += 1) {
      const parts = loop(task, [...lessons, ...onTrial]);
      // In a home, each attempt must be a loop of its own, or it would only find the last one stopped.
      const result = await runLoop({ ...parts, name: `${parts.name ?? "reflexion"} ${index + 1}.${attempt}` });
      results[index] = result;
      if (result.state === "awaiting") return { results, lessons, evaluator };
      const episode = { task, output: result.output, feedback: result.feedback };
      episodes.push(episode);
      if (result.state === "done") lessons = [...new Set([...lessons, ...onTrial])].slice(-MOST_LESSONS);
      if (result.state === "done" || result.state === "nothing" || attempt === attempts) break;
      onTrial = [(await reflect(episode, await evaluator(episode))) ?? []].flat();
    }

    const challenger = epoch && (index + 1) % epoch.size === 0 ? await epoch.propose(episodes.splice(0)) : undefined;
    if (epoch && challenger && (await isBetter(challenger, evaluator, epoch))) evaluator = challenger;
  }
  return { results, lessons, evaluator };
}

/** Better over all the held-out labels, and worse on no fold of them. */
async function isBetter<Task, Output>(
  challenger: Evaluator<Task, Output>,
  incumbent: Evaluator<Task, Output>,
  { heldOut, folds = 3 }: NonNullable<ReflexionOptions<Task, unknown, Output>["epoch"]>,
): Promise<boolean> {
  const gains = new Map<number, number>();
  for (const [index, { passed, ...episode }] of heldOut.entries()) {
    const errorOf = async (evaluate: Evaluator<Task, Output>) => {
      const error = Math.abs((await evaluate(episode)) - Number(passed));
      return error <= 1 ? error : 1;
    };
    gains.set(
      index % folds,
      (gains.get(index % folds) ?? 0) + (await errorOf(incumbent)) - (await errorOf(challenger)),
    );
  }
  const all = [...gains.values()];
  return all.every((gain) => gain > -1e-9) && all.some((gain) => gain > 1e-9);
}
