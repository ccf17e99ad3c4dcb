// One function for each region of the page, from the server's view to elements.

import { acknowledge, release, resume, showBrief, showNotes, stop, write } from "./actions.js";
import { ago, button, count, empty, h, tag, who } from "./dom.js";

const resting = ["parked", "ended", "left"];
const tones = { active: "good", starting: "note", stalled: "bad", parked: "warn", ended: "warn" };

const place = (view, path) => path === view.root ? "main checkout"
  : view.root && path.startsWith(`${view.root}/`) ? path.slice(view.root.length + 1) : path;

export function summary({ status }, radar) {
  const item = (target, text, tone) => h(`a.tag.${tone}`, { href: `#${target}-title`, "aria-label": text }, text);
  const conflicts = radar?.pairs.filter((pair) => pair.conflicts?.length).length;
  const parked = status.handovers.filter((handover) => handover.state === "parked").length;
  return [
    item("agents", `${status.agents.filter((agent) => !resting.includes(agent.state)).length} at work`, "plain"),
    status.waiters.length > 0 && item("claims", `${status.waiters.length} waiting`, "warn"),
    parked > 0 && item("handovers", `${parked} parked`, "warn"),
    conflicts > 0 && item("radar", `${count(conflicts, "conflict")} ahead`, "bad"),
    status.operator_unread > 0 && item("mail", `${status.operator_unread} for you`, "note"),
  ];
}

export function agents(view) {
  const all = view.status.agents.toSorted((a, b) => (a.state === "left") - (b.state === "left"));
  if (all.length === 0) return h("div.panel", empty("No agent has joined yet. Start one in a worktree of its own:", "baton run auth --worktree -- claude"));
  return h("ul.cards", all.map((agent) => h(`li.panel.card.${agent.state}`,
    h("div.line", h("h3", who(agent.name)), agent.role && tag(`@${agent.role}`), h(`span.state.${tones[agent.state] ?? "plain"}`, agent.state)),
    h("p.quiet", [`generation ${agent.generation}`, agent.client ?? agent.launcher, agent.unread > 0 && `${agent.unread} unread`].filter(Boolean).join(" · ")),
    h("p.quiet.path", agent.forward ? `taken over by ${agent.forward}` : agent.worktree ? place(view, agent.worktree) : "no worktree"),
    h("div.line", agent.active_at && ago(agent.active_at), h("span.buttons",
      agent.state !== "left" && button("Mail", `Mail ${agent.name}`, () => write(agent.name)),
      !resting.includes(agent.state) && button("Stop", `Stop ${agent.name}`, () => stop(agent.name)),
      agent.state === "parked" && button("Resume", `Resume ${agent.name}`, () => resume(agent)))),
  )));
}

const taskTones = { blocked: "bad", claimed: "note", open: "plain", refused: "warn", done: "good" };

export function tasks({ status }) {
  const gist = (text) => text.length > 200 ? `${text.slice(0, 200)}…` : text;
  return Object.entries(taskTones).map(([state, tone]) => status.tasks.filter((task) => task.state === state).map((task) => h("div.row",
    h("div.line", tag(state, tone), h("code", task.id), task.agent !== task.id && task.agent && who(task.agent)),
    h("p.body", gist(task.goal)),
    task.recommendation && h("p.step", h("span.quiet", "Recommended: "), task.recommendation),
    task.reason && h("p.step.quiet", task.reason))));
}

// claims groups the zones by their top folder, so that neighbours stand together.
export function claims({ status, more_claims }) {
  if (status.claims.length === 0) return empty("Nothing is claimed. An edit takes a soft claim by itself; an agent keeps others out with:", "baton claim src/auth/ --hard");
  const sorted = status.claims.toSorted((a, b) => a.zone.localeCompare(b.zone));
  const folders = Map.groupBy(sorted, (claim) => claim.zone.match(/^[^/{]*\//)?.[0] ?? "./");
  return [
    [...folders].map(([folder, held]) => h("div.folder", h("code.name", folder), h("ul", held.map((claim) => h("li.line",
      h("code", claim.zone === folder ? "**" : claim.zone.startsWith(folder) ? claim.zone.slice(folder.length) : claim.zone),
      tag(claim.softened ? "softened" : claim.mode, claim.mode === "hard" ? "solid" : "plain"),
      who(claim.agent),
      h("span.quiet.grow", claim.why),
      button("Release", `Release ${claim.agent}'s ${claim.zone}`, () => release(claim)),
    ))))),
    more_claims && empty("There are more. List them all:", "baton status"),
  ];
}

export function waiters({ status }) {
  return status.waiters.map((waiter) => h("p.row.line.waiting",
    tag("waiting", "warn"), who(waiter.agent), "for", h("code", waiter.zones.join(" ")), h("span.quiet.grow", waiter.why), ago(waiter.since)));
}

export function radar(view, { pairs, trespasses, worktrees, base, at }) {
  const side = (tree) => tree.writer ? who(tree.writer) : h("span.who", tree.branch || place(view, tree.path));
  const some = (names) => names.slice(0, 6).join("  ") + (names.length > 6 ? `  and ${names.length - 6} more` : "");
  const busy = worktrees.filter((tree) => tree.files?.length || tree.fault);
  return [
    trespasses.map(({ worktree, path, claim }) => h("p.row.line",
      tag("in a hard zone", "bad"), side(worktree), "changed", h("code", path), "held by", who(claim.agent))),
    pairs.map(({ worktrees: [a, b], files, conflicts, fault }) => h("p.row.line",
      fault ? tag("not tried", "warn") : conflicts?.length ? tag("would conflict", "bad") : tag("merges cleanly", "good"),
      side(a), "and", side(b), h("code.grow", some(conflicts?.length ? conflicts : files)), fault && h("span.quiet", fault))),
    pairs.length + trespasses.length === 0 && empty("No two worktrees have changed the same file."),
    at && Date.now() - new Date(at) > 60_000 && h("p.row.quiet", "Last scanned ", ago(at)),
    busy.length > 0 && h("div.row.trees", busy.map((tree) => [
      side(tree),
      h("span.quiet", { title: `Commits ahead of and behind ${base}` }, `${tree.ahead} ahead, ${tree.behind} behind`),
      tree.fault ? h("span.bad", tree.fault)
        : h("code.quiet", some(tree.files.map((file) => file.symbols ? `${file.path}::${file.symbols.join(",")}` : file.path))),
    ])),
  ];
}

export function handovers({ status, chains }) {
  if (!chains) return empty("No agent has handed over yet. One whose context is running out writes a note, then:", "baton handover note.md");
  return chains.map(({ agent, links, next_step }) => {
    const pending = status.handovers.find((handover) => handover.agent === agent);
    return h("div.row",
      h("div.line", who(agent), h("ol.chain.grow",
        (links ?? []).map(({ generation, outcome }) => h("li",
          button([h("b", `${generation}`), ` ${outcome ?? "at work"}`], `Notes of ${agent}, generation ${generation}`, () => showNotes(agent, generation)))),
        pending && h("li", tag(pending.to ? `${pending.state} to ${pending.to}` : pending.state, "warn"))),
      button("Brief", `Brief for ${agent}`, () => showBrief(agent))),
      next_step && h("p.step", h("span.quiet", "Next step: "), next_step),
      pending?.state === "parked" && pending.reason && h("p.step", h("span.quiet", "Parked: "), pending.reason));
  });
}

function letter({ id, from, to, kind, body, sent_at, deliveries }) {
  const states = [...Map.groupBy(deliveries ?? [], (delivery) => delivery.state)];
  const mine = deliveries?.find((delivery) => delivery.agent === "operator");
  const open = mine && mine.state !== "acknowledged";
  return h(open ? "li.letter.open" : "li.letter",
    h("div.line", who(from), "→", who(to), kind !== "info" && tag(kind, kind === "request" ? "note" : "plain"),
      h("span.quiet.grow", states.map(([state, all]) => deliveries.length > 1 ? `${all.length} ${state}` : state).join(", ")),
      ago(sent_at),
      mine && from !== "baton" && button("Reply", `Reply to ${id}`, () => write(from, id)),
      open && button("Done", `Acknowledge ${id}`, () => acknowledge(id))),
    h("p.body", body));
}

export function mail({ letters }) {
  if (!letters?.length) return empty("No mail yet. Write below; agents write with:", 'baton send NAME "text"');
  const threads = Map.groupBy(letters.toReversed(), (message) => message.thread);
  return [...threads.values()].map((thread) => h("ol.row.thread", thread.toReversed().map(letter)));
}

export function journal(view, filter) {
  const entries = (view.journal ?? []).filter((entry) => `${entry.kind} ${entry.text}`.toLowerCase().includes(filter.toLowerCase()));
  if (entries.length === 0) return filter ? empty("No recent event matches. The whole record is in:", "baton log") : empty("Each claim, message and handover appears here as it happens.");
  return h("ol.entries", entries.toReversed().map((entry) => h("li",
    h("time", { datetime: entry.at, title: new Date(entry.at).toLocaleString() }, new Date(entry.at).toLocaleTimeString([], { hourCycle: "h23" })),
    h("span.quiet", entry.kind.split(".")[0]),
    h(entry.kind === "claim.refused" ? "span.bad" : "span", entry.text))));
}
