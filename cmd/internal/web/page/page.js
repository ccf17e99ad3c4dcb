// Keeps the page in step with the server's stream of updates.

import { unpause } from "./actions.js";
import { button, byId, empty, h } from "./dom.js";
import { announce, needs } from "./needs.js";
import * as panels from "./panels.js";
import { aiming, holdPanes, update } from "./update.js";

let view, radar, radarFault, fault;

// filtered keeps the rows that hold every word typed above a pane.
function filtered(pane, rows) {
  const words = byId(`${pane}-filter`)?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  if (words.length === 0) return rows;
  const kept = [...h("div", rows).querySelectorAll(".row .main")].filter((main) => words.every((word) => main.textContent.toLowerCase().includes(word)));
  return kept.length > 0 ? kept.map((main) => main.parentNode) : empty("Nothing here matches. The whole record is in:", "baton log");
}

function draw() {
  const broker = view?.status.broker;
  update("banners", [
    fault && `${fault.message} ${fault.hint}`,
    broker?.stale && `This may be behind: ${broker.stale}`,
    broker?.settings && `The last good settings hold, because of ${broker.settings}`,
    broker?.paused && ["Spawning is paused. ", button("Resume", "Resume spawning", unpause)],
  ].map((text) => text && h("p.banner", text)));
  update("link", fault ? "disconnected" : "live");
  byId("link").className = `state ${fault ? "bad" : "good"}`;
  if (!view) return;

  const { status } = view;
  document.title = `${status.needs.length ? `(${status.needs.length}) ` : ""}${view.project} · Baton`;
  holdPanes();
  update("project", view.project);
  update("summary", panels.summary(view));
  update("needs", needs(view));
  for (const pane of ["agents", "tasks", "claims", "handovers", "mail", "journal"]) update(pane, filtered(pane, panels[pane](view)));
  if (!aiming()) byId("board").hidden = status.tasks.length === 0;
  if (radarFault) update("radar", empty(radarFault.message, radarFault.hint));
  else if (radar) update("radar", panels.radar(view, radar));
  const present = status.agents.filter((agent) => agent.state !== "left");
  const addresses = new Set(["@all", ...present.flatMap((agent) => agent.role ? [agent.name, `@${agent.role}`] : agent.name)]);
  update("addresses", [...addresses].map((value) => h("option", { value })));
}

const updates = new EventSource("events");

updates.addEventListener("message", ({ data }) => {
  const news = JSON.parse(data);
  if (news.view) {
    [view, fault] = [news.view, undefined];
    for (const list of ["needs", "agents", "tasks", "claims", "waiters", "locks", "handovers"]) view.status[list] ??= [];
    announce(view);
  }
  if (news.radar || news.radar_fault) [radar, radarFault] = [news.radar, news.radar_fault];
  fault = news.fault ?? fault;
  draw();
});

updates.addEventListener("error", () => {
  fault ??= { message: "The page has lost Baton, and shows what it last knew.", hint: "For a new address:  baton web" };
  draw();
});

// Ages grow, and what was held under the pointer falls into place once that has left.
setInterval(draw, 5_000);
for (const pane of document.querySelectorAll("main, .pane")) pane.addEventListener("pointerleave", () => setTimeout(draw));
addEventListener("input", ({ target }) => target.matches(".filter") && draw());

document.addEventListener("keydown", (event) => {
  const selector = { n: "#needs .row:not([inert]) button", m: "#compose textarea", f: "#mail-filter", c: "#claims-filter", "/": "#journal-filter" }[event.key];
  if (event.key === "Escape" && event.target.matches("#compose *, .filter")) {
    event.preventDefault(); // It would clear the filter.
    event.target.blur();
  }
  if (!selector || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  (document.querySelector(selector) ?? byId("needs")).focus();
});
