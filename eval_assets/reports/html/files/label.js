// Labelling, one item at a time. The page holds no verdict: the server gives each in answer to its label.

const ANSWERS = data.pairs
  ? [["A", "first", "A is better"], ["B", "second", "B is better"], ["T", "tie", "Tie"], ["U", "unsure", "Unsure"]]
  : [["1", true, "Pass"], ["0", false, "Fail"], ["U", "unsure", "Unsure"]];
const { items } = data;
const note = byId("note");
const isOpen = (item) => item.label === null && item.chosen === undefined;
const firstOpen = () => (items.some(isOpen) ? items.findIndex(isOpen) : items.length);
let position = firstOpen();
let pending = Promise.resolve();
let unsaved = 0;

function itemView(item) {
  const work = (side) => [toolCalls(side), evidence(side, !data.pairs)];
  const [first, second] = item.sides;
  const hasOwnTurns = second && JSON.stringify(first.turns) !== JSON.stringify(second.turns);
  const column = (side, index) =>
    el("div", el("h4", "AB"[index]), hasOwnTurns && conversation(side), reply(side.reply), work(side));
  return [
    el("h2", item.id),
    !hasOwnTurns && conversation(first),
    second ? el("div.sides", item.sides.map(column)) : [reply(first.reply), work(first)],
    facts([["actions", !second && first.reported.actions], ["reference", item.answer]]),
  ];
}

function showState(item) {
  const labelled = items.filter(({ label }) => label).length;
  withProperties(document.querySelector("progress"), { max: items.length || 1, value: labelled });
  fill(byId("progress"), item && `Item ${position + 1} · `, `${labelled} of ${items.length} labelled`);
  const given = item?.label;
  fill(byId("answers"), item && ANSWERS.map((choice) => answerButton(choice, given)));
  fill(byId("reveal"), item && outcome(item)).className = given?.agrees === false ? "disagrees" : "";
}

function outcome({ failure, label }) {
  if (failure) return [el("b.fail", "Not saved. "), `${failure}. Is \`view\` running? Give the label again.`];
  if (label) return [el("b", "Saved. "), label.verdict, " ", el("span.muted", label.critique)];
  return el("span.muted", "The judge's verdict is hidden until you give yours.");
}

function answerButton([key, value, text], given) {
  return withProperties(el("button", el("kbd", key), " ", text), {
    onclick: () => save(value),
    ariaPressed: String(given?.value === value),
  });
}

function show() {
  const item = items[position];
  byId("item").hidden = note.hidden = !item;
  byId("done").hidden = Boolean(item);
  fill(byId("item"), item && itemView(item));
  note.value = item?.note ?? "";
  showState(item);
  scrollTo(0, 0);
}

/** Keys act at once and only the requests wait their turn, so nothing that is typed lands on another item. */
function save(value) {
  const item = items[position];
  if (!item) return;
  item.chosen = value;
  unsaved += 1;
  pending = pending.then(() => send(item, value)).finally(() => (unsaved -= 1));
}

async function send(item, value) {
  try {
    const { binding, note: text } = item;
    const body = JSON.stringify({ binding, value, note: text });
    const response = await fetch(data.saveTo, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!response.ok) throw new Error(await response.text());
    Object.assign(item, { label: await response.json(), failure: null, hasNewNote: item.note !== text });
    showState(items[position]);
  } catch (error) {
    Object.assign(item, { chosen: undefined, failure: error.message || "No answer" });
    position = items.findIndex(({ failure }) => failure);
    show();
  }
}

function move(by) {
  if (items[position]?.failure && by > 0) return;
  position = Math.max(0, position + by);
  // Past the end comes whatever was skipped.
  if (position >= items.length) position = firstOpen();
  show();
}

note.oninput = () => Object.assign(items[position], { note: note.value, hasNewNote: true });
// A note is part of a label: it waits for one, or else saves the one that there is again.
note.onchange = () => {
  const item = items[position];
  if (!isOpen(item)) save(item.chosen ?? item.label.value);
};
addEventListener("beforeunload", (event) => {
  if (unsaved || items.some((item) => item.hasNewNote || item.failure)) event.preventDefault();
});
byId("back").onclick = () => move(-1);
byId("next").onclick = () => move(1);

addEventListener("keydown", (event) => {
  if (event.target === note && !event.isComposing && !event.shiftKey && ["Enter", "Escape"].includes(event.key)) {
    event.preventDefault();
    return note.blur();
  }
  if (!isShortcut(event) || event.repeat || (event.key === "Enter" && event.target.matches("a, button, summary"))) return;
  const answer = ANSWERS.find(([key]) => key === event.key.toUpperCase());
  const others = { Enter: () => move(1), ArrowRight: () => move(1), ArrowLeft: () => move(-1) };
  const action = answer ? () => save(answer[1]) : others[event.key];
  const isNote = event.key.toUpperCase() === "N";
  if (action || isNote) event.preventDefault();
  action?.();
  if (isNote) note.focus();
});

// A clicked button or summary would keep the focus, and take the next Enter for itself.
addEventListener("click", (event) => event.detail > 0 && event.target.closest("button, summary")?.blur());

show();
