// What waits for the person, with the buttons that meet it, and the browser's notification of it.

import * as act from "./actions.js";
import { age, button, byId, empty, folded, h, row, tag, who } from "./dom.js";
import { proofOf } from "./panels.js";

const tones = { approval: "note", question: "note", limited: "warn", parked: "warn", unguarded: "warn", ready: "good" };

function remedies(view, { kind, agent: name, message, task, text }) {
  const agent = view.status.agents.find((other) => other.name === name) ?? { name };
  const diff = button("Diff", `Diff of ${name}`, () => act.showDiff(name));
  const resume = button("Resume", `Resume ${name}`, () => act.resume(view, agent));
  const switchTo = button("Switch", `Switch ${name}`, () => act.switchTo(view, agent));
  if (message) {
    const request = view.letters.find((letter) => letter.id === message) ?? { id: message, from: name, kind: "request", body: text };
    return [button("Answer", `Answer ${message}`, () => act.reply(request)), button("Close", `Close ${message}`, () => act.close(request))];
  }
  return {
    limited: switchTo,
    died: [resume, diff],
    parked: [resume, button("Brief", `Brief for ${name}`, () => act.showBrief(name))],
    stalled: [button("Stop", `Stop ${name}`, () => act.stop(name)), switchTo],
    blocked: task ? button("Reopen", `Reopen ${task}`, () => act.reopen(task)) : [resume, diff],
    conflict: [diff, button("Mail", `Mail ${name}`, () => act.write(name))],
    ready: [button("Land", `Land ${name}`, () => act.land(view, name)), diff],
  }[kind];
}

export function needs(view) {
  if (view.status.needs.length === 0) return empty("Nothing needs you.");
  return view.status.needs.map((need) => {
    const buttons = remedies(view, need);
    return row(need.id, [
      h("div.line", tag(need.kind, tones[need.kind] ?? "bad"), need.agent && who(need.agent), h("div.grow", folded(need.text)), age(need.since)),
      need.task && proofOf(view.status.tasks.find((task) => task.id === need.task) ?? {}),
      !buttons && h("code.quiet", need.command),
    ], buttons);
  });
}

const notify = byId("notify");
let known;

notify.hidden = !window.Notification;
notify.addEventListener("click", async () => {
  notify.ariaPressed = notify.ariaPressed !== "true" && await Notification.requestPermission() === "granted";
  notify.textContent = notify.ariaPressed === "true" ? "Notifying" : Notification.permission === "denied" ? "Blocked by the browser" : "Notify me";
});

// announce raises one notification for each need that is new.
export function announce({ status, project }) {
  for (const need of status.needs) {
    if (known && !known.has(need.id) && notify.ariaPressed === "true") {
      new Notification(`${need.agent || project}: ${need.kind}`, { body: need.text, tag: need.id }).onclick = () => window.focus();
    }
  }
  known = new Set(status.needs.map((need) => need.id));
}
