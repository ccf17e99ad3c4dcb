// baton init keeps this file, and overwrites changes. It forwards events to baton hook, and passes on the replies.
import { spawn } from "node:child_process";

const command = "COMMAND";

// run never fails, as the client would take that for a denial.
function run(flags, event, cwd) {
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", command, "sh", ...flags], { cwd, timeout: flags.length ? 0 : 60_000 });
    let out = "", err = "";
    child.stdout.setEncoding("utf8").on("data", (text) => { out += text; });
    child.stderr.setEncoding("utf8").on("data", (text) => { err += text; });
    child.on("error", () => resolve({})).on("close", (status) => resolve({ status, out, err }));
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => ({}));
}

let queue = Promise.resolve();

// hook keeps the events in order, also those for which the client does not wait.
function hook(event, cwd) {
  queue = queue.then(() => run([], event, cwd)).then(({ out }) => JSON.parse(out)).catch(() => ({}));
  return queue;
}

// awaitMail calls wake with a prompt, once the idle session has mail.
function awaitMail(event, cwd, wake) {
  run(["--wake"], event, cwd).then(({ status, err }) => status === 2 && wake(err)).catch(() => {});
}
