// Runners as runner/main.ts has them, on real run folders, with a pause at each point where one could die.
import { join } from "node:path";
import { numberOf } from "../../../src/core/ids.js";
import { RunFolder } from "../../../src/runner/run-folder.js";
import { makeFolder } from "../../../src/system/home.js";
import { listenAt } from "./edges/sockets.js";
import { machine, Process } from "./machine.js";
import { functionReply, roundResult } from "./replies.js";

export class Runners {
  processes = new Set();
  /** For each job that is at work, the function that lets it finish. */
  working = new Set();
  /** By context file: how to end the agent that a killed runner may have left. */
  strays = new Map();

  constructor(life) {
    this.life = life;
  }

  launch(launch) {
    const { dice, record } = this.life;
    const hub = machine.current;
    const runner = new Process(`runner ${this.life.unique()}`);
    record.planned(launch);
    this.processes.add(runner);
    return new Promise((resolve) => {
      const tellHub = () => hub.after(0, resolve);
      runner.held.add(tellHub).add(() => this.processes.delete(runner));
      const startMs = dice.oneIn(12) ? 2500 : dice.pick([0, 0, 40]);
      runner.after(startMs, () => void this.main(runner, launch, tellHub).then(() => runner.end()));
    });
  }

  sweep(contextFile) {
    if (this.strays.get(contextFile)?.()) this.life.count("stray swept");
  }

  /** A function agent. It lives and dies with its hub. */
  callFunction = async (context, { session, signal }) => {
    const hub = machine.current;
    const end = this.life.record.agentBegan({ context, session, agent: "fn" });
    hub.held.add(end);
    await this.work(hub, (finish) => signal.addEventListener("abort", () => finish(end())));
    end();
    return functionReply(this.life, context);
  };

  async main(runner, { plan, folder: path }, sayClaimed) {
    const folder = new RunFolder(makeFolder(path));
    const stop = new AbortController();
    const socket = `${runner.name}.sock`;
    const inbox = { messages: [], onNew() {} };
    const obey = (line) => {
      if (line === "stop\n") return stop.abort();
      inbox.messages.push(JSON.parse(line));
      inbox.onNew();
    };
    await listenAt(join(path, socket), (connection) => connection.on("data", obey));
    if (!folder.claim(socket)) return this.life.count("claim lost");
    runner.held.delete(sayClaimed);
    sayClaimed();
    await runner.sleep();

    const work = async () => {
      if (!stop.signal.aborted) await this.work(runner, (finish) => stop.signal.addEventListener("abort", finish));
      return !stop.signal.aborted;
    };
    const result = await this[plan.attachment ? "attachment" : plan.kind](plan, folder, work, inbox);
    await runner.sleep();
    folder.writeResult(result);
    this.life.record.resultSaved(folder, result);
    await runner.sleep();
  }

  /** Half of the agents take messages while they run, and report how far they have got. */
  async round(plan, folder, work, inbox) {
    const { dice, record, conversations } = this.life;
    const { context, session, agent, workspace } = plan;
    const self = { context, session: session.id, agent: agent.name, workspace };
    const end = record.agentBegan(self);
    this.strays.set(folder.contextFile, end);
    const notes = { transcript: { id: session.id }, heard: undefined };
    const save = () => folder.saveCheckpoint({ ...notes, keepsDirectory: workspace.access !== "read" });
    const takeMessages = () => {
      for (const message of [...(context.messages ?? []), ...inbox.messages]) {
        // Several hubs may each pass on the same message.
        if (numberOf(message.id) <= (notes.heard ?? 0)) continue;
        if (!context.messages?.includes(message)) conversations.steered(self, message);
        notes.heard = numberOf(message.id);
      }
      save();
    };
    if (dice.oneIn(2)) inbox.onNew = takeMessages;
    save();
    inbox.onNew();
    const isFinished = await work();
    inbox.onNew = () => {};
    end();
    return { ...notes, keepsDirectory: false, ...(isFinished ? roundResult(this.life, plan) : { kind: "stopped" }) };
  }

  /** A person has the session open. No message of the task may reach it. */
  async attachment({ context, session, workspace }, folder, work, inbox) {
    const end = this.life.record.sessionOpened({ context, session: session.id, workspace, isAttached: true });
    this.strays.set(folder.contextFile, end);
    const isFinished = await work();
    end();
    if (inbox.messages.length > 0) this.life.fail(new Error("an attachment takes no message"));
    return isFinished
      ? { kind: "replied", reply: { outcome: "done" }, transcript: { id: session.id } }
      : { kind: "stopped" };
  }

  async action(plan, folder, work) {
    const { dice, record, isCalm } = this.life;
    if (!isCalm && dice.oneIn(8)) return { kind: "changed", parts: ["head"], proposal: plan.proposal };
    if (!isCalm && dice.oneIn(12)) return { kind: "not-started", error: "scripted" };
    record.actionRan(folder, plan.command);
    return (await work()) ? { kind: "ran", exitCode: dice.below(2), output: plan.command } : { kind: "unknown" };
  }

  work(owner, onStop) {
    return new Promise((resolve) => {
      const finish = () => this.working.delete(finish) && owner.after(0, resolve);
      this.working.add(finish);
      owner.held.add(finish);
      onStop(finish);
    });
  }
}
