// What the operator can do: the dialogs and the mail form.

import { button, byId, folded, h } from "./dom.js";

async function call(action, request) {
  const response = await fetch(action, { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("Baton does not answer. Start it again:  baton web");
  });
  if (response.ok) return response.json();
  if (response.status !== 422) throw new Error(await response.text());
  const { error } = await response.json();
  throw new Error(`${error.message}\n${error.hint}`.trim());
}

function report(outcome, text, failed) {
  outcome.replaceChildren(h(failed ? "span.bad" : "span", text));
}

function open(title, content, ...buttons) {
  const dialog = byId("dialog");
  dialog.replaceChildren(
    h("h2", { id: "dialog-title" }, title),
    h("div.content", content),
    h("div.controls", button(buttons.length ? "Cancel" : "Close", "Close", () => dialog.close()), buttons),
  );
  if (!dialog.open) dialog.showModal();
}

// confirm asks first, and stays open to show a refusal. An act that returns true has shown its own result.
function confirm(title, content, verb, act) {
  const outcome = h("p.outcome", { role: "alert" });
  const go = button(verb, verb, async () => {
    go.disabled = true;
    try {
      if (await act() !== true && go.isConnected) byId("dialog").close();
    } catch (error) {
      report(outcome, error.message, true);
    }
    go.disabled = false;
  });
  go.classList.add("primary");
  open(title, [content, outcome], go);
}

const attempt = (action, request) => call(action, request).catch((error) => open("That did not work", h("p.outcome.bad", error.message)));

export const unpause = () => attempt("pause", { paused: false });

export function release({ agent, zone }) {
  confirm(`Release ${agent}'s claim?`, h("p", "Other agents can then claim and edit ", h("code", zone), "."),
    "Release", () => call("release", { agent, zones: [zone] }));
}

export function stop(agent) {
  confirm(`Stop ${agent}?`, h("p", "Its session ends, and its process too if Baton started it. Its files and inbox are kept."),
    "Stop", () => call("stop", { agent }));
}

export function reopen(id) {
  confirm(`Reopen ${id}?`, h("p", "The task is then open for an agent to take."), "Reopen", () => call("task", { id, state: "open" }));
}

function withLauncher(title, text, verb, launchers, chosen, request) {
  const select = h("select", launchers.map((name) => h("option", name === chosen && { selected: "" }, name)));
  confirm(title, [h("p", text), h("label", "Launcher ", select)], verb, () => request(select.value));
}

export function resume({ launchers }, { name, launcher, client }) {
  withLauncher(`Resume ${name}?`, "Baton starts a successor, which reads the brief and goes on.", "Resume",
    launchers, launcher ?? client, (chosen) => call("resume", { agent: name, launcher: chosen }));
}

export function switchTo({ launchers, status }, { name, launcher, client }) {
  const usable = launchers.find((other) => other !== (launcher ?? client) && !status.limits?.some((limit) => limit.launcher === other));
  withLauncher(`Switch ${name}?`, "Its session ends, and a successor goes on with its name, mail, claims and worktree.", "Switch",
    launchers, usable, (chosen) => call("switch", { agent: name, launcher: chosen }));
}

export function land({ land_check }, agent) {
  const check = land_check ? ["The branch moves only if this passes: ", h("code", land_check)] : "Nothing will be checked, as land_check is not set.";
  confirm(`Land ${agent}?`, [h("p", "Its work is merged in a scratch worktree. Nothing is pushed."), h("p", check)], "Land", async () => {
    const { state, text } = await call("land", { agent });
    open(`${agent}: ${state}`, h("pre", text));
    return true;
  });
}

export function reply({ id, from, body }) {
  const text = h("textarea", { rows: "3", "aria-label": "Your answer", placeholder: "Ctrl+Enter sends" });
  confirm(`Reply to ${from}`, [folded(body), text], "Send", () => call("send", { to: from, body: text.value, reply_to: id }));
  text.focus();
}

export function close({ id, from, kind, body }) {
  if (kind !== "request") return attempt("ack", { ids: [id] });
  confirm(`Close ${from}'s request without an answer?`, [folded(body), h("p.quiet", `${from} is told so.`)],
    "Close without an answer", () => call("ack", { ids: [id] }));
}

async function read(title, fetchContent) {
  open(title, await fetchContent().catch((error) => h("p.outcome.bad", error.message)));
}

export function showBrief(agent) {
  return read(`Brief for ${agent}`, async () => h("pre", (await call("brief", { agent })).text));
}

export function showDiff(agent) {
  return read(`What ${agent} has changed`, async () => {
    const { text, cut } = await call("diff", { agent, max_bytes: 300_000 });
    const tone = (line) => /^(diff|@@|\+\+\+ |--- )/.test(line) ? "note" : { "+": "good", "-": "bad" }[line[0]] ?? "same";
    return [
      text ? h("pre", text.split(/^/m).map((line) => h(`span.${tone(line)}`, line))) : h("p.quiet", "It has changed nothing."),
      cut && h("p.quiet", "There is more: ", h("code", `baton diff ${agent}`)),
    ];
  });
}

export function showNotes(agent, generation) {
  return read(`${agent}, generation ${generation}`, async () => {
    const [{ restatement, notes = [] }] = (await call("history", { agent, after: generation - 1 })).generations;
    return [
      restatement && h("p", "Accepted with: ", h("q", restatement)),
      notes.map((note) => [h("h3", `${note.kind} note`), h("pre", note.text || note.cause)]),
      notes.length === 0 && h("p.quiet", "It has written no note."),
    ];
  });
}

const form = byId("compose");

// write turns the mail form to an agent.
export function write(to) {
  form.elements.to.value = to;
  form.elements.body.focus();
}

byId("dialog").addEventListener("close", ({ target }) => target.open || target.replaceChildren());

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.closest("form, dialog")?.querySelector(".primary")?.click();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { to, body, request, send } = form.elements;
  if (send.disabled) return;
  send.disabled = true;
  try {
    const sent = await call("send", { to: to.value.trim(), body: body.value, request: request.checked });
    report(byId("sent"), [`Sent ${sent.id} to ${(sent.recipients ?? []).join(", ")}.`, ...(sent.warnings ?? [])].join("\n"));
    body.value = "";
  } catch (error) {
    report(byId("sent"), error.message, true);
  }
  send.disabled = false;
});
