import { expect } from "vitest";

/** Registers with a real Gitea as an Actions runner, through the runner's protocol. It runs nothing itself. */
export async function registerRunner(gitea, owner, repo, branch) {
  let credentials = {};
  const call = async (method, body) => {
    const headers = { "content-type": "application/json", ...credentials };
    const url = `${gitea.url}/api/actions/runner.v1.RunnerService/${method}`;
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, `${method}: ${text}`).toBe(true);
    return JSON.parse(text);
  };
  const { token } = await owner.post(`/repos/${repo}/actions/runners/registration-token`);
  const { runner } = await call("Register", { name: "runner", token, labels: ["any"] });
  credentials = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };

  return {
    /** Takes the job of the branch's latest commit, and reports its log and its result, such as `FAILURE`. */
    async finishJob(lines, result) {
      // Gitea offers a job before it writes the job's first status, which could then overwrite a quick result.
      const { commit } = await owner.get(`/repos/${repo}/branches/${branch}`);
      const statuses = () => owner.get(`/repos/${repo}/commits/${commit.id}/statuses`);
      await expect.poll(statuses, { interval: 100 }).toMatchObject([{ status: "pending" }]);
      let task;
      await expect.poll(async () => ({ task } = await call("FetchTask", {})).task, { interval: 100 }).toBeDefined();
      const time = new Date().toISOString();
      await call("UpdateLog", { taskId: task.id, rows: lines.map((content) => ({ time, content })), noMore: true });
      await call("UpdateTask", { state: { id: task.id, result: `RESULT_${result}`, stoppedAt: time } });
    },
  };
}
