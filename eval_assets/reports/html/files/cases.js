// The list of attempts, its filters, and one case in full.

const RANK = { fail: 1, error: 2, pass: 3, not_applicable: 4 };
const LIST_ROWS = 60;
const isProblem = (check) => check.status === "fail" || check.status === "error";
const problems = (attempt) => attempt.checks.filter(isProblem);
const rank = (attempt) => (attempt.change === "lost" ? 0 : RANK[attempt.status]);
const attempts = data.attempts.sort((a, b) => rank(a) - rank(b));
const hasTrials = attempts.some((attempt) => attempt.trial > 0);
const leftOut = attempts.filter((attempt) => attempt.left_out).length;

/** What the customer first said. Of an object, its longest field. */
function question(attempt) {
  const said = attempt.turns?.find(([role]) => role === "user")?.[1] ?? "";
  return Array.isArray(said) ? said.reduce((most, [, text]) => (text.length > most.length ? text : most), "") : said;
}

/** A judge's own name for the cause, or else what went wrong, in short. */
function causeOf(check) {
  const expected = check.expected ? `expected ${check.expected}; observed ` : "";
  const compared = check.observed === undefined ? "" : expected + check.observed;
  return (check.cause || check.critique || compared).slice(0, 200);
}

const folded = (text) => text.normalize("NFKC").toLowerCase();

function searchText(attempt) {
  const found = problems(attempt).flatMap((check) => [check.expected, check.observed, check.critique]);
  const said = [...(attempt.turns ?? []).map(([, text]) => text), ...(attempt.calls ?? []).map(([name]) => name)];
  return (attempt.searchText ??= folded([attempt.id, attempt.scenario, attempt.reply, ...said, ...found].join("\n")));
}

/** With a check chosen, the status is that check's and not the attempt's. */
function matching({ status, check, tag, scenario, cause, text }) {
  const words = folded(text ?? "").split(/\s+/).filter(Boolean);
  // An attempt lists only the checks that applied to it.
  const absent = status === "not_applicable" && { status };
  return attempts.filter((attempt) => {
    const chosen = check ? (attempt.checks.find(({ name }) => name === check) ?? absent) : attempt;
    return (
      chosen &&
      (!status || chosen.status === status || attempt.change === status) &&
      (!cause || causeOf(chosen) === cause) &&
      (!tag || attempt.tags.includes(tag)) &&
      (!scenario || attempt.scenario === scenario) &&
      words.every((word) => searchText(attempt).includes(word))
    );
  });
}

function casesAddress(state) {
  return `#cases?${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

const casesLink = (kind, state, ...content) => withProperties(el(kind, ...content), { href: casesAddress(state) });
const placeOf = (attempt) => ({ case: attempt.id, trial: attempt.trial });
const nameOf = (attempt) => (hasTrials ? `${attempt.id} #${attempt.trial}` : attempt.id);

function listRow(attempt, filters) {
  attempt.row = casesLink(
    "a.row",
    { ...filters, ...placeOf(attempt) },
    el("div", el("b", nameOf(attempt)), badge(attempt.change ?? attempt.status)),
    el("div.clipped", question(attempt).slice(0, 200)),
    el("small.clipped.fail", problems(attempt).map(({ name }) => name).join(", ")),
  );
  return attempt.row;
}

function checkRow({ name, status, expected, observed, critique, cause, detail }) {
  const said = { Expected: expected, Observed: observed, Critique: critique, Cause: cause, Detail: detail };
  return el("div.check", el("div", badge(status), " ", el("b", name)), facts(Object.entries(said)));
}

function sideBySide(attempt) {
  const side = (version, own, other, failed) =>
    el(
      "div",
      el("h4", version, " ", badge(own.status)),
      reply(contrasted(own.reply, other.reply)),
      own.calls && [toolCalls(own), evidence(own)],
      failed.map((finding) => checkRow({ name: finding.check, ...finding })),
    );
  const { before } = attempt;
  return el("div.sides", side(data.baseline, before, attempt, before.findings), side(data.version, attempt, before, []));
}

function transcript(attempt) {
  if (data.hidden) return el("p.note", "The transcripts of the test split are hidden. Pass --show-test to read them.");
  if (attempt.left_out) return el("p.note", "This transcript did not fit on the page. It is in the agent_runs table.");
  if (!attempt.turns) return false;
  const { before } = attempt;
  const baselines = before && [
    el("summary", el("b", `The reply of ${data.baseline}`), " ", badge(before.status)),
    reply(contrasted(before.reply, attempt.reply)),
  ];
  return [
    el("h3", "Conversation"),
    conversation(attempt),
    attempt.change && before
      ? sideBySide(attempt)
      : [toolCalls(attempt), evidence(attempt), reply(attempt.reply), before && el("details.step", baselines)],
    facts([...Object.entries(attempt.reported), ["reference", attempt.answer]]),
  ];
}

function caseView(attempt, filters) {
  const [failed, others] = [problems(attempt), attempt.checks.filter((check) => !isProblem(check))];
  const about = [attempt.scenario, ...attempt.tags, attempt.source, ...(attempt.spent ?? [])];
  const title = casesLink("a", placeOf(attempt), nameOf(attempt));
  return [
    casesLink("a.narrow-only", filters, "← All cases"),
    el("h2", title, " ", badge(attempt.status), " ", attempt.change && badge(attempt.change)),
    el("p.muted", [...new Set(about)].filter(Boolean).join(" · ")),
    failed.length > 0 && el("div.problems", failed.map(checkRow)),
    transcript(attempt),
    others.length > 0 && [el("h3", "Passed"), others.map(checkRow)],
  ];
}

const fields = [...byId("filters").querySelectorAll("[name]")];
const shown = { key: null, filters: {}, attempts: [], open: null };

function showList(filters) {
  Object.assign(shown, { key: casesAddress(filters), filters, attempts: matching(filters) });
  for (const field of fields) if (field.value !== (filters[field.name] ?? "")) field.value = filters[field.name] ?? "";
  const chip = (name) => casesLink("a.chip", { ...filters, [name]: "" }, el("span.clipped", filters[name]), "×");
  fill(byId("narrowed"), ["scenario", "cause"].filter((name) => filters[name]).map(chip));
  const unsearched = filters.text && leftOut > 0 && `. Not searched: ${plural(leftOut, "transcript")} that did not fit`;
  fill(byId("count"), `${shown.attempts.length.toLocaleString("en")} of ${plural(attempts.length, "attempt")}`, unsearched);
  fill(byId("list"), paged(shown.attempts, LIST_ROWS, (attempt) => listRow(attempt, filters))).scrollTop = 0;
}

function showCases({ case: id, trial = 0, ...filters }) {
  if (shown.key !== casesAddress(filters)) showList(filters);
  const open = id ? attempts.find((a) => a.id === id && a.trial === Number(trial)) : shown.attempts[0];
  shown.open?.row?.removeAttribute("aria-current");
  shown.open = open;
  open?.row?.setAttribute("aria-current", "true");
  open?.row?.scrollIntoView({ block: "nearest" });
  byId("cases").classList.toggle("reading", Boolean(id));
  const nothing = [el("p.muted", id ? `This execution has no case ${id}.` : "No case matches."), casesLink("a", {}, "Show all")];
  fill(byId("case"), open ? caseView(open, filters) : nothing).scrollTop = 0;
}

function step(by) {
  const next = shown.attempts[shown.attempts.indexOf(shown.open) + by];
  if (!next) return;
  if (!next.row?.isConnected) byId("list").querySelector("button")?.click();
  location.replace(casesAddress({ ...shown.filters, ...placeOf(next) }));
}

function setUpCases() {
  const choices = {
    check: new Set(attempts.flatMap((attempt) => attempt.checks.map(({ name }) => name))),
    tag: [...new Set(attempts.flatMap((attempt) => attempt.tags))].sort(),
  };
  for (const field of fields) {
    for (const value of choices[field.name] ?? []) field.append(withProperties(el("option", value), { value }));
    field.oninput = () => {
      const filters = { ...shown.filters, ...(field.name === "check" && { cause: "" }), [field.name]: field.value };
      history.replaceState(null, "", casesAddress(filters));
      showCases(filters);
    };
  }
  addEventListener("keydown", (event) => {
    const action = { j: () => step(1), k: () => step(-1), "/": () => fields[0].focus() }[event.key];
    if (!action || byId("cases").hidden || !isShortcut(event)) return;
    event.preventDefault();
    action();
  });
}
