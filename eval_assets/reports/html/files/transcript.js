// What the agent was told and what it did, for a case and for labelling alike.

const SPEAKERS = { user: "Customer", assistant: "Agent", context: "Context" };

function turn(role, ...content) {
  const text = el("div.text", ...content);
  // Han characters are drawn differently in Japanese, which a browser may assume.
  if (/\p{Script=Han}/u.test(text.textContent) && !/[\u3040-\u30ff]/.test(text.textContent)) text.lang = "zh";
  return el(`div.turn.${role}`, el("small", SPEAKERS[role] ?? "Reply"), text);
}

// An input that is an object comes as its fields.
const conversation = (attempt) => attempt.turns.map(([role, text]) => turn(role, Array.isArray(text) ? facts(text) : text));
const reply = (content) => turn("reply", content.length ? content : el("i.muted", "(empty)"));

function toolCalls(attempt) {
  return attempt.calls.map(([name, given, result, error]) =>
    el(
      "details.step",
      el("summary", el(error === null ? "b" : "b.fail", name), " ", el("span.muted", given), error !== null && " failed"),
      given && [el("small", "Arguments"), el("pre", given)],
      el("small", error === null ? "Result" : "Error"),
      el("pre", (error ?? result) || "(nothing)"),
    ),
  );
}

function evidence(attempt, open = false) {
  const documents = attempt.evidence.map((number) => data.documents[number]);
  const draw = ([id, title, url, text]) =>
    el("div.document", el("b", id), " ", title, " ", el("span.muted", url), el("div.text", text || "(not loaded)"));
  const names = documents.map(([id, title]) => id || title).filter(Boolean);
  const summary = el("summary", el("b", "Evidence"), " ", el("span.muted", names.join(", ")));
  return documents.length > 0 && withProperties(el("details.step", summary, documents.map(draw)), { open });
}

function facts(entries) {
  const known = entries.filter(([, value]) => value);
  return known.length > 0 && el("dl", known.map(([name, value]) => [el("dt", name), el("dd.text", value)]));
}

const sentences = (text) => text.split(/(?<=[。！？\n]|[.!?]\s)/);

/** The text, with each sentence that the other one lacks marked. Where they share none, marks would say nothing. */
function contrasted(text, other) {
  const theirs = new Set(sentences(other).map((sentence) => sentence.trim()));
  const isShared = (sentence) => theirs.has(sentence.trim());
  if (!text || !sentences(text).some((sentence) => sentence.trim() && isShared(sentence))) return text;
  return sentences(text).map((sentence) => (isShared(sentence) ? sentence : el("mark", sentence)));
}
