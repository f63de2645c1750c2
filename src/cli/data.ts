import { createReadStream, existsSync } from "node:fs";
import { expandPath } from "../system/home.js";
import { decodeText } from "../text/decode.js";
import { AutoloopError, messageOf } from "../text/errors.js";
import { parseJson } from "../text/json.js";

const MAX_DATA_BYTES = 25 * 1024 * 1024;

/** Parses the value of `--data`, which is JSON, `@FILE`, or `-` for standard input. */
export async function readData(argument: string): Promise<unknown> {
  try {
    return parseJson(await readAll(chunksOf(argument)));
  } catch (error) {
    throw new AutoloopError("usage", `--data: ${messageOf(error)}. Give JSON, @FILE, or - for standard input.`);
  }
}

/** Returns a person's text: the argument itself, or standard input if the argument is `-` or is left out in a pipe. */
export async function readText(argument: string | undefined): Promise<string> {
  if (argument !== undefined && argument !== "-") return argument;
  const fix = "Give the text in quotes, or - to read it from standard input.";
  if (argument === undefined && process.stdin.isTTY) throw new AutoloopError("usage", `The text is missing. ${fix}`);
  try {
    return (await readAll(process.stdin)).trim();
  } catch (error) {
    throw new AutoloopError("usage", `Standard input: ${messageOf(error)}. ${fix}`);
  }
}

async function readAll(source: AsyncIterable<Buffer> | Buffer[]): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of source) {
    if ((bytes += chunk.length) > MAX_DATA_BYTES) throw new Error("over 25 MB");
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

function chunksOf(argument: string): AsyncIterable<Buffer> | Buffer[] {
  if (argument === "-") return process.stdin;
  if (!argument.startsWith("@")) return [Buffer.from(argument)];
  const path = expandPath(argument.slice(1));
  if (!existsSync(path)) throw new Error(`${path} does not exist`);
  return createReadStream(path);
}
