// Drives pi's own session manager, and nothing else of pi.
//
//   node sessions.mjs write DIR COUNT   writes a session and prints its path
//   node sessions.mjs load DIR          prints what pi sees of each session in DIR
import { basename } from "node:path";

const entryPoint = import.meta.resolve("@mariozechner/pi-coding-agent");
const { SessionManager } = await import(new URL("core/session-manager.js", entryPoint));

function write(dir, count) {
  const session = SessionManager.create(dir, dir);
  const say = (role, n) =>
    session.appendMessage({
      role,
      content: [
        { type: "text", text: `message ${n}: {"é": [1]}\n` },
        ...(role === "assistant" ? [{ type: "toolCall", id: `call${n}`, name: "read", arguments: { path: "a" } }] : []),
      ],
      timestamp: n,
    });
  session.appendModelChange("provider", "model");
  const ids = [];
  for (let n = 0; n < count; n++) {
    ids.push(say(n % 2 ? "assistant" : "user", n));
    if (n === 3) session.appendLabelChange(ids[2], "bookmark");
    if (n === 5) {
      say("user", "on an abandoned branch");
      session.branchWithSummary(ids[5], "what the branch tried");
    }
    if (n === 7) session.appendCustomEntry("extension", { state: { type: "message" } });
    if (n === 9) session.appendCompaction("the start", ids[4], 1000);
  }
  return session.getSessionFile();
}

async function load(dir) {
  const seen = {};
  for (const { path } of await SessionManager.list(dir, dir)) {
    const session = SessionManager.open(path, dir);
    const entries = session.getEntries();
    seen[basename(path)] = {
      entries: entries.map((e) => e.id),
      branch: session.getBranch().map((e) => e.id),
      roots: session.getTree().length,
      context: session.buildSessionContext().messages.length,
      labels: entries.filter((e) => session.getLabel(e.id)).length,
    };
  }
  return seen;
}

const [command, dir, count] = process.argv.slice(2);
console.log(JSON.stringify(command === "write" ? write(dir, Number(count)) : await load(dir)));
