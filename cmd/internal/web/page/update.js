// Bringing the page up to date without disturbing its reader. Elements are changed in
// place, which keeps focus, selection and scroll, and nothing moves under the pointer.

import { byId, h } from "./dom.js";

// A pointer that has rested for so long is aiming at nothing.
const aimingFor = 20_000;
let movedAt = -aimingFor;
for (const type of ["pointermove", "pointerdown", "wheel"]) addEventListener(type, () => { movedAt = performance.now(); }, { passive: true });
addEventListener("input", () => { movedAt = -aimingFor; });

export const aiming = () => performance.now() - movedAt < aimingFor && document.querySelector("main:hover") !== null;

const keyOf = (node) => node.dataset?.key;

function lockHeights(elements, locked) {
  const heights = elements.map((element) => locked && !element.querySelector("details[open]") ? element.getBoundingClientRect().height : 0);
  elements.forEach((element, i) => {
    element.style.height = heights[i] ? `${heights[i]}px` : "";
    element.style.flex = heights[i] ? "none" : "";
  });
}

// holdPanes comes before the updates, as a pane that grew would push down the next.
export const holdPanes = () => lockHeights([...document.querySelectorAll(".pane")], aiming());

// A fold that the reader opens needs its room at once.
addEventListener("toggle", ({ target }) => lockHeights([target.closest(".pane"), target.closest(".row")].filter(Boolean), false), true);

// update gives a region new content. In the pane under the pointer, rows and buttons keep their
// places: new ones come last, and those that are gone stay until the pointer leaves, but do nothing.
export function update(id, ...children) {
  const region = byId(id);
  const held = aiming() && region.matches(":hover");
  const focused = region.contains(document.activeElement);
  lockHeights([...region.querySelectorAll(":scope > .row")], held);
  patchChildren(region, h("div", children), held);
  if (focused && !region.contains(document.activeElement)) region.focus({ preventScroll: true });
}

function patch(node, next, held) {
  if (!(node instanceof Element)) {
    if (node.data !== next.data) node.data = next.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!next.hasAttribute(name) && name !== "style" && name !== "open") node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  node.onclick = next.onclick;
  patchChildren(node, next, held);
}

function patchChildren(parent, next, held) {
  const present = [...parent.childNodes];
  const unused = Map.groupBy(present, (node) => keyOf(node) ?? node.nodeName);
  let wanted = [...next.childNodes].map((child) => {
    const match = unused.get(keyOf(child) ?? child.nodeName)?.shift();
    if (match) patch(match, child, held);
    return match ?? child;
  });
  const gone = [...unused.values()].flat();
  for (const node of gone) {
    if (held && keyOf(node)) node.inert = true;
    else node.remove();
  }
  if (held && present.some(keyOf)) wanted = [...parent.childNodes, ...wanted.filter((node) => node.parentNode !== parent)];
  let at = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would take the focus or the selection from it, so the others move.
    const inUse = node.parentNode === parent && (node.contains(document.activeElement) || node.contains(getSelection().anchorNode));
    if (node === at || inUse) at = node.nextSibling;
    else parent.insertBefore(node, at);
  }
}
