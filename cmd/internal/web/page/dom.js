// Building the page. Every string becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

// h makes an element from "tag.class.class" and its children. A plain object
// among them gives attributes, and a false or missing child is left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (typeof child === "string") element.append(printable(child));
    else if (child) for (const [name, value] of Object.entries(child)) element.setAttribute(name, value);
  }
  return element;
}

// printable drops the characters that could reorder or hide text.
const printable = (text) => text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");

// button's description says what it acts on, to a screen reader and to update.
export function button(label, description, act) {
  const element = h("button", { type: "button", "aria-label": description, "data-key": description }, label);
  element.onclick = act;
  return element;
}

// row is one item of a pane, with its buttons at the right. Its key tells it from the others.
export function row(key, content, ...buttons) {
  return h("div.row", { "data-key": key }, h("div.main", content), h("div.buttons", buttons));
}

// folded shows the start of a long text, and the rest on request.
export function folded(text, tagName = "p") {
  const start = text.split("\n", 4).join("\n").slice(0, 280);
  if (text.trimEnd().length <= start.length) return h(`${tagName}.body`, text);
  return h("details", h("summary", h("span.start", `${start}… `), h("span.more")), h(`${tagName}.body`, text));
}

export const short = new Intl.NumberFormat("en", { notation: "compact" }).format;

export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const empty = (text, command) => h("p.empty", text, command && h("code", command));

export const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);

const hues = new Map();

// who shows a name in a colour that is its own for as long as the page is open.
export function who(name) {
  if (name === "operator" || name === "baton" || name.startsWith("@")) return h("span.who", name);
  if (!hues.has(name)) hues.set(name, hues.size % 6);
  return h(`span.who.hue${hues.get(name)}`, name);
}

export function age(time, suffix = "") {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  const words = minutes < 1 ? "<1 min"
    : minutes < 120 ? `${minutes} min`
    : minutes < 2880 ? `${Math.floor(minutes / 60)} h`
    : `${Math.floor(minutes / 1440)} days`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, words + suffix);
}

export const ago = (time) => age(time, " ago");
