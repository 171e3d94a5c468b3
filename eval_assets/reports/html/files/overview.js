// The parts of the overview that grow with the suite: the scenario grid and the groups of failures.

const GRID_ROWS = 12;
const CAUSES = 3;

function gridCell(scenario, [passed, failed, errors], column) {
  if (passed + failed + errors === 0) return el("td");
  const shade = !failed ? (errors ? "unscored" : "clean") : failed >= passed ? "most" : "some";
  const state = { scenario, check: column > 0 && data.checks[column], status: failed > 0 && "fail" };
  const link = casesLink(`a.cell.${shade}`, state, passed + failed ? `${passed}/${passed + failed}` : "error");
  return el("td", withProperties(link, { title: `${passed} passed, ${failed} failed, ${errors} not scored` }));
}

/** The all-pass rate. A scenario with only errors comes just before the clean ones, and an unchecked one last. */
function standing([, [allPass]]) {
  const [passed, failed, errors] = allPass;
  if (passed + failed) return passed / (passed + failed);
  return errors ? 0.999 : 2;
}

function scenarioGrid() {
  const row = ([scenario, tallies]) =>
    el("tr", el("th", casesLink("a", { scenario }, scenario)), tallies.map((t, column) => gridCell(scenario, t, column)));
  const heading = (name) => el("th", name.split(/(?<=_)/).map((part) => [part, el("wbr")]));
  const table = (rows) =>
    el("div.scroll", el("table", el("thead", el("tr", el("th"), data.checks.map(heading))), el("tbody", rows)));
  return paged(data.scenarios.sort((a, b) => standing(a) - standing(b)), GRID_ROWS, row, table);
}

const largestFirst = (items, key) => [...Map.groupBy(items, key)].sort((a, b) => b[1].length - a[1].length);

function failureGroups() {
  const groups = largestFirst(attempts.flatMap(problems), ({ name, status }) => `${status} ${name}`);
  if (!groups.length) return el("p.muted", "Nothing failed.");
  return groups.map(([, found]) => {
    const state = { check: found[0].name, status: found[0].status };
    const causes = largestFirst(found, causeOf).filter(([cause]) => cause);
    const causeRow = ([cause, same]) =>
      casesLink("a.cause", { ...state, cause }, el("b", `${same.length}×`), el("span.clipped", cause));
    const count = plural(found.length, state.status === "error" ? "error" : "failure");
    return el(
      "div.group",
      casesLink(
        "a",
        state,
        el("b", state.check),
        el(`span.${state.status}`, count),
        withProperties(el(`progress.${state.status}`), { max: groups[0][1].length, value: found.length }),
      ),
      paged(causes, CAUSES, causeRow),
    );
  });
}
