// Claude Code runs this before each tool call. It only relays, and loads nothing else, because the agent waits for it.
import { readFileSync } from "node:fs";
import { connect } from "node:net";

// A relative path, because a socket's path may be only about 100 bytes long.
process.chdir(process.argv[2] ?? "");
const socket = connect("gate.sock");
socket.write(`${readFileSync(0, "utf8").replaceAll("\n", " ")}\n`);
socket.pipe(process.stdout);

// Exit code 2 blocks the call, so no answer means no.
process.exitCode = 2;
socket.once("data", () => (process.exitCode = 0));
