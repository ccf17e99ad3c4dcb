// One function for each pane of the page, from the server's view to its rows.

import * as act from "./actions.js";
import { age, ago, button, count, empty, folded, h, row, short, tag, who } from "./dom.js";

const resting = ({ state }) => ["parked", "ended", "left"].includes(state);
const tones = { working: "good", active: "good", approval: "note", question: "note", starting: "note", stalled: "bad", limited: "warn", parked: "warn" };

const place = (view, path) => path === view.root ? "main checkout"
  : view.root && path.startsWith(`${view.root}/`) ? path.slice(view.root.length + 1) : path;

export function summary({ status }) {
  const item = (target, text, tone) => h(`a.tag.${tone}`, { href: `#${target}-title`, "data-key": target }, text);
  return [
    status.needs.length > 0 && item("needs", count(status.needs.length, "need"), "bad"),
    item("agents", `${status.agents.filter((agent) => !resting(agent)).length} at work`, "plain"),
    status.waiters.length > 0 && item("claims", `${status.waiters.length} waiting`, "warn"),
    status.operator_unread > 0 && item("mail", `${status.operator_unread} unread`, "note"),
  ];
}

function agentRow(view, agent) {
  const { name, activity, diffstat, context, tokens } = agent;
  const known = activity && activity !== "unknown";
  const state = known ? activity : agent.end && agent.state === "ended" ? agent.end : agent.state;
  const facts = [
    agent.client ?? agent.launcher, agent.generation > 1 && `generation ${agent.generation}`, agent.unread > 0 && `${agent.unread} unread`,
    context?.tokens && `context ${short(context.tokens)}${context.window ? ` of ${short(context.window)}` : ""}`, tokens && `${short(tokens)} tokens`,
  ];
  return row(name, h("div.agent",
    h("div", who(name), agent.role && [" ", tag(`@${agent.role}`)]),
    h("div", h(`span.state.${tones[state] ?? "plain"}`, state), " ", known ? age(agent.activity_since) : agent.active_at && ago(agent.active_at)),
    h("div.work",
      h("p.clipped", agent.forward ? `taken over by ${agent.forward}` : agent.subject),
      agent.last_message && (activity === "idle" || !activity) && h("p.clipped.quiet", { title: agent.last_message }, `“${agent.last_message}”`)),
    h("div.facts",
      h("p.clipped", h("code", agent.branch ?? (agent.worktree ? place(view, agent.worktree) : "no worktree")),
        diffstat?.files > 0 && [" ", h("span.good", `+${diffstat.insertions}`), " ", h("span.bad", `−${diffstat.deletions}`)]),
      h("p.clipped.quiet", facts.filter(Boolean).join(" · ")))),
  resting(agent) ? !agent.forward && agent.state !== "left" && button("Resume", `Resume ${name}`, () => act.resume(view, agent))
    : [button("Stop", `Stop ${name}`, () => act.stop(name)), (agent.client || agent.launcher) && button("Switch", `Switch ${name}`, () => act.switchTo(view, agent))],
  agent.state !== "left" && button("Mail", `Mail ${name}`, () => act.write(name)),
  agent.worktree && button("Diff", `Diff of ${name}`, () => act.showDiff(name)),
  diffstat?.files > 0 && (!known || activity === "idle") && button("Land", `Land ${name}`, () => act.land(view, name)));
}

export function agents(view) {
  const { agents: all, settled } = view.status;
  return [
    all.length === 0 && !settled && empty("No agent has joined yet. Start one in a worktree of its own:", "baton run auth --worktree -- claude"),
    all.toSorted((a, b) => (a.state === "left") - (b.state === "left")).map((agent) => agentRow(view, agent)),
    settled && empty(`Not shown: ${count(settled, "agent")} that ended with nothing open.`, "baton status --all"),
  ];
}

const taskTones = { blocked: "bad", claimed: "note", open: "plain", refused: "warn", done: "good" };

// proofOf shows the command that a task failed, and what that printed.
export function proofOf({ proof }) {
  return proof && (proof.status !== 0 || proof.timed_out) && h("div.step",
    h("code", `$ ${proof.command}`), h("span.bad", proof.timed_out ? "  ran out of time" : `  exited ${proof.status}`), proof.output && folded(proof.output, "pre"));
}

export function tasks({ status }) {
  const unfinished = (id) => status.tasks.some((task) => task.id === id && task.state !== "done");
  return Object.entries(taskTones).map(([state, tone]) => status.tasks.filter((task) => task.state === state).map((task) => row(task.id, [
    h("div.line", tag(state, tone), h("code", task.id), task.agent !== task.id && task.agent && who(task.agent),
      task.after?.some(unfinished) && h("span.quiet", `waits for ${task.after.filter(unfinished).join(", ")}`)),
    folded(task.goal),
    task.recommendation && h("p.step", h("span.quiet", "Recommended: "), task.recommendation),
    task.reason && h("p.step.quiet", task.reason),
    proofOf(task),
  ], state === "blocked" && button("Reopen", `Reopen ${task.id}`, () => act.reopen(task.id)))));
}

const releaseButton = (claim) => button("Release", `Release ${claim.agent}'s ${claim.zone}`, () => act.release(claim));

export function claims({ status, more_claims }) {
  const sorted = status.claims.toSorted((a, b) => a.mode.localeCompare(b.mode) || a.zone.localeCompare(b.zone));
  return [
    status.waiters.map(({ id, agent, zones, why, since, blocked_by = [] }) => row(id,
      h("div.line", tag("waiting", "warn"), who(agent), " for ", h("code", zones.join(" ")),
        blocked_by.map(({ claim }) => [" behind ", who(claim.agent)]), h("span.quiet.grow", why), age(since)),
      blocked_by.filter(({ queued }) => !queued).slice(0, 1).map(({ claim }) => releaseButton(claim)))),
    status.locks.map(({ name, agent, held, command, since, process }) => row(`lock ${name} ${process.pid}`,
      h("div.line", h("code", name), held ? tag("locked", "solid") : tag("waiting", "warn"), who(agent), h("code.quiet.grow", command), age(since)))),
    sorted.length === 0 && empty("Nothing is claimed. An edit takes a soft claim by itself; an agent keeps others out with:", "baton claim src/auth/ --hard"),
    sorted.map((claim) => row(`${claim.agent} ${claim.zone}`,
      h("div.line", h("code", claim.zone), tag(claim.softened ? "softened" : claim.mode, claim.mode === "hard" ? "solid" : "plain"), who(claim.agent), h("span.quiet.grow", claim.why)),
      releaseButton(claim))),
    more_claims && empty("There are more. List them all:", "baton status --all"),
  ];
}

export function radar(view, { pairs, trespasses, worktrees, base, at }) {
  const side = (tree) => tree.writer ? who(tree.writer) : h("span.who", tree.branch || place(view, tree.path));
  const some = (names) => names.slice(0, 6).join("  ") + (names.length > 6 ? `  and ${names.length - 6} more` : "");
  const pairRow = ({ worktrees: [a, b], files, conflicts, fault }) => row(`${a.path} ${b.path}`, h("div.line",
    fault ? tag("not tried", "warn") : conflicts?.length ? tag("would conflict", "bad") : tag("merges cleanly", "good"),
    side(a), "and", side(b), h("code.grow", some(conflicts?.length ? conflicts : files)), fault && h("span.quiet", fault)));
  return [
    pairs.filter((pair) => pair.conflicts?.length).map(pairRow),
    trespasses.map(({ worktree, path, claim }) => row(`${worktree.path} ${path}`,
      h("div.line", tag("in a hard zone", "bad"), side(worktree), "changed", h("code", path), "held by", who(claim.agent)))),
    pairs.filter((pair) => !pair.conflicts?.length).map(pairRow),
    pairs.length + trespasses.length === 0 && empty("No two worktrees have changed the same file."),
    worktrees.filter((tree) => tree.files?.length || tree.fault).map((tree) => row(tree.path, h("div.line",
      side(tree),
      h("span.quiet", { title: `Commits ahead of and behind ${base}` }, `${tree.ahead} ahead, ${tree.behind} behind`),
      tree.fault ? h("span.bad", tree.fault)
        : h("code.quiet.grow", some(tree.files.map((file) => file.symbols ? `${file.path}::${file.symbols.join(",")}` : file.path)))))),
    at && Date.now() - new Date(at) > 60_000 && h("p.empty", "Last scanned ", ago(at)),
  ];
}

export function handovers({ status, chains }) {
  if (!chains) return empty("No agent has handed over yet. One whose context is running out writes a note, then:", "baton handover note.md");
  return chains.map(({ agent, links, next_step }) => {
    const pending = status.handovers.find((handover) => handover.agent === agent);
    return row(agent, [
      h("div.line", who(agent), h("ol.chain.grow",
        (links ?? []).map(({ generation, outcome }) => h("li",
          button([h("b", `${generation}`), ` ${outcome ?? "at work"}`], `Notes of ${agent}, generation ${generation}`, () => act.showNotes(agent, generation)))),
        pending && h("li", tag(pending.to ? `${pending.state} to ${pending.to}` : pending.state, "warn")))),
      next_step && h("p.step", h("span.quiet", "Next step: "), next_step),
      pending?.state === "parked" && pending.reason && h("p.step", h("span.quiet", "Parked: "), pending.reason),
    ], button("Brief", `Brief for ${agent}`, () => act.showBrief(agent)));
  });
}

const operatorsCopy = ({ deliveries }) => deliveries?.find((delivery) => delivery.agent === "operator");
const isOpen = (letter) => ["queued", "shown"].includes(operatorsCopy(letter)?.state);

function letterRow(letter) {
  const { id, from, to, kind, body, sent_at, deliveries, thread } = letter;
  const states = [...Map.groupBy(deliveries ?? [], (delivery) => delivery.state)];
  const element = row(id, [
    h("div.line", who(from), "→", who(to), kind !== "info" && tag(kind, kind === "request" ? "note" : "plain"),
      h("small.quiet.grow", states.map(([state, all]) => deliveries.length > 1 ? `${all.length} ${state}` : state).join(", ")), ago(sent_at)),
    folded(body),
  ], operatorsCopy(letter) && from !== "baton" && button("Reply", `Reply to ${id}`, () => act.reply(letter)),
  isOpen(letter) && button("Done", `Acknowledge ${id}`, () => act.close(letter)));
  element.classList.toggle("open", isOpen(letter));
  element.classList.toggle("follows", thread !== id);
  return element;
}

export function mail({ letters }) {
  if (!letters?.length) return empty("No mail yet. Write above; agents write with:", 'baton send NAME "text"');
  const threads = [...Map.groupBy(letters.toReversed(), (message) => message.thread).values()];
  return threads.sort((a, b) => b.some(isOpen) - a.some(isOpen)).map((thread) => thread.toReversed().map(letterRow));
}

export function journal({ journal: entries }) {
  if (!entries) return empty("Each claim, message and handover appears here as it happens.");
  return entries.toReversed().map(({ at, kind, text }) => row(`${at} ${kind} ${text}`, h("div.entry",
    h("time", { datetime: at, title: new Date(at).toLocaleString() }, new Date(at).toLocaleTimeString([], { hourCycle: "h23" })),
    h("span.quiet", kind.split(".")[0]),
    h(kind === "claim.refused" ? "span.bad" : "span", text))));
}
