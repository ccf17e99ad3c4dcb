// What the operator can do: the dialogs and the mail form.

import { button, byId, h } from "./dom.js";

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

// confirm asks first, and stays open to show a refusal.
function confirm(title, content, verb, act) {
  const outcome = h("p.outcome", { role: "alert" });
  const go = button(verb, verb, async () => {
    go.disabled = true;
    try {
      await act();
      byId("dialog").close();
    } catch (error) {
      report(outcome, error.message, true);
    }
    go.disabled = false;
  });
  go.classList.add("primary");
  open(title, [content, outcome], go);
}

export function release({ agent, zone }) {
  confirm(`Release ${agent}'s claim?`, h("p", "Other agents can then claim and edit ", h("code", zone), "."),
    "Release", () => call("release", { agent, zones: [zone] }));
}

export function stop(agent) {
  confirm(`Stop ${agent}?`, h("p", "Its session ends, and its process too if Baton started it. Its files and inbox are kept."),
    "Stop", () => call("stop", { agent }));
}

export function resume({ name, launcher }) {
  const input = h("input", { value: launcher ?? "", placeholder: "the default", spellcheck: "false" });
  confirm(`Resume ${name}?`, [h("p", "Baton starts a successor, which reads the brief and goes on."), h("label", "Launcher ", input)],
    "Resume", () => call("resume", { agent: name, launcher: input.value.trim() }));
}

async function read(title, fetchContent) {
  open(title, await fetchContent().catch((error) => h("p.outcome.bad", error.message)));
}

export function showBrief(agent) {
  return read(`Brief for ${agent}`, async () => h("pre", (await call("brief", { agent })).text));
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

export function acknowledge(id) {
  call("ack", { ids: [id] }).catch((error) => report(byId("sent"), error.message, true));
}

const form = byId("compose");
let replyTo;

function setReply(id) {
  replyTo = id;
  byId("replying").hidden = !id;
  byId("replying").textContent = `Replying to ${id} ✕`;
  byId("expects").hidden = Boolean(id);
}

// write turns the mail form to an agent, as a reply if a message is given.
export function write(to, id) {
  form.elements.to.value = to;
  setReply(id);
  form.elements.body.focus();
}

byId("dialog").addEventListener("close", ({ target }) => target.open || target.replaceChildren());

byId("replying").addEventListener("click", () => write(form.elements.to.value));

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { to, body, request, send } = form.elements;
  if (send.disabled) return;
  send.disabled = true;
  try {
    const sent = await call("send", { to: to.value.trim(), body: body.value, request: request.checked && !replyTo, reply_to: replyTo });
    report(byId("sent"), [`Sent ${sent.id} to ${(sent.recipients ?? []).join(", ")}.`, ...(sent.warnings ?? [])].join("\n"));
    body.value = "";
    setReply();
  } catch (error) {
    report(byId("sent"), error.message, true);
  }
  send.disabled = false;
});
