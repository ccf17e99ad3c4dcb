// Keeps the page in step with the server's stream of updates.

import { byId, empty, fill, h } from "./dom.js";
import * as panels from "./panels.js";

let view, radar, radarFault, fault;

function draw() {
  const broker = view?.status.broker;
  fill("banners", [
    fault && `${fault.message} ${fault.hint}`,
    broker?.stale && `This may be behind: ${broker.stale}`,
    broker?.paused && "Spawning is paused. To go on:  baton resume",
  ].map((text) => text && h("p.banner", text)));
  fill("link", fault ? "disconnected" : "live");
  byId("link").className = `state ${fault ? "bad" : "good"}`;
  if (!view) return;

  const { agents, operator_unread } = view.status;
  document.title = `${operator_unread ? `(${operator_unread}) ` : ""}${view.project} · Baton`;
  fill("project", view.project);
  fill("summary", panels.summary(view, radar));
  for (const region of ["agents", "tasks", "claims", "waiters", "handovers", "mail"]) fill(region, panels[region](view));
  byId("board").hidden = view.status.tasks.length === 0;
  fill("journal", panels.journal(view, byId("filter").value));
  if (radarFault) fill("radar", empty(radarFault.message, radarFault.hint));
  else if (radar) fill("radar", panels.radar(view, radar));
  const present = agents.filter((agent) => agent.state !== "left");
  const addresses = new Set(["@all", ...present.flatMap((agent) => agent.role ? [agent.name, `@${agent.role}`] : agent.name)]);
  fill("addresses", [...addresses].map((value) => h("option", { value })));
}

const updates = new EventSource("events");

updates.addEventListener("message", ({ data }) => {
  const update = JSON.parse(data);
  if (update.view) {
    [view, fault] = [update.view, undefined];
    for (const list of ["agents", "tasks", "claims", "waiters", "handovers"]) view.status[list] ??= [];
  }
  if (update.radar || update.radar_fault) [radar, radarFault] = [update.radar, update.radar_fault];
  fault = update.fault ?? fault;
  draw();
});

updates.addEventListener("error", () => {
  fault ??= { message: "The page has lost Baton, and shows what it last knew.", hint: "For a new address:  baton web" };
  draw();
});

byId("filter").addEventListener("input", draw);

document.addEventListener("keydown", (event) => {
  const target = { m: byId("compose").elements.body, "/": byId("filter") }[event.key];
  if (!target || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  target.focus();
});
