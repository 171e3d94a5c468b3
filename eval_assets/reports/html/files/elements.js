// Building the page. Text goes in only through `el`, as text nodes, and never as HTML.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

const INVISIBLE = /\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Escape codes and direction overrides are shown, not obeyed. */
function literal(text) {
  return String(text).replace(INVISIBLE, (letter) => {
    const code = letter.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** `kind` is a tag with classes, as in "p.muted". Children that are false, null or empty are left out. */
function el(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, ...children);
}

function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : literal(child))));
  return element;
}

const withProperties = Object.assign;
const badge = (status) => el(`span.badge.${status}`, status === "not_applicable" ? "not checked" : status);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Draws `size` of the items at a time, so that a long list costs no more than a short one. */
function paged(items, size, draw, wrap = (drawn) => drawn) {
  const holder = el("div");
  const show = (count) => {
    const more = withProperties(el("button.more", `Show more (${items.length - count} left)`), {
      onclick: () => show(count * 4),
    });
    fill(holder, wrap(items.slice(0, count).map(draw)), count < items.length && more);
  };
  show(size);
  return holder;
}

/** Whether a key press is for the page's own shortcuts, and not for a field or the browser. */
function isShortcut(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select"));
}

for (const chooser of document.querySelectorAll("[data-goes]")) {
  chooser.onchange = () => location.assign(chooser.value + location.hash);
}
