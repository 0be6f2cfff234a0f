// What an outside agent starts as an MCP server: a pipe to the cortex that hosts the real one.
import { connect } from "node:net";

const socket = connect(process.argv[2] ?? "");
socket.write(`${process.env.CORTEX_BRIDGE_KEY}\n`);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("error", (error) => process.stderr.write(`cortex cannot be reached: ${error.message}\n`));
socket.on("close", (failed) => process.stdout.write("", () => process.exit(failed ? 1 : 0)));
