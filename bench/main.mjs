// npm run bench [-- NAME...]. It prints the table of docs/speed.md.
import { cpus, totalmem } from "node:os";

const BENCHES = {
  cycles: "./cycles/bench.mjs",
  webhooks: "./webhooks/bench.mjs",
  floods: "./floods.mjs",
  history: "./history/bench.mjs",
  processes: "./processes/bench.mjs",
  network: "./network/bench.mjs",
  workspace: "./workspace.mjs",
  conversation: "./conversation.mjs",
  search: "./search.mjs",
  admission: "./admission.mjs",
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES);
const unknown = names.find((name) => !Object.hasOwn(BENCHES, name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Use ${Object.keys(BENCHES).join(", ")}.`);
  process.exit(2);
}

// It triples the time that Node takes to start, and the runners of this process's own hubs would inherit it.
delete process.env.NODE_EXTRA_CA_CERTS;

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB\n`);
console.log("| Work | autoloop | Beside | Ratio (range) | Aim |\n| --- | --- | --- | --- | --- |");
for (const name of names) for await (const line of (await import(BENCHES[name])).measure()) console.log(format(line));

function format({ work, ours, beside, theirs, unit, ratio, ratios, highest, reach: { atLeast, atMost, always } }) {
  const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 }) + unit;
  const times = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: value < 1 ? 2 : 3 });
  const isMet = ratio >= (atLeast ?? 0) && ratio <= (atMost ?? Infinity) && !(highest > always);
  const aim = (atLeast && `≥ ${atLeast}×`) ?? (atMost && `≤ ${atMost}×`) ?? (always && `≤ ${figure(always)}`);
  const range = `${times(Math.min(...ratios))}–${times(Math.max(...ratios))}`;
  const cells = [
    work,
    always ? `${figure(ours)}, at most ${figure(highest)}` : figure(ours),
    `${beside}: ${figure(theirs)}`,
    `${times(ratio)}× (${range})`,
    aim ? `${aim}${isMet ? "" : ", **missed**"}` : "",
  ];
  return `| ${cells.join(" | ")} |`;
}
