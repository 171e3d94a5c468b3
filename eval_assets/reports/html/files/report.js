// The address says what is shown, so that every filter and every case has a link.

let overviewScroll = 0;

function route() {
  const [place, query] = location.hash.slice(1).split("?");
  const tab = place === "cases" ? "cases" : "overview";
  const isChange = byId(tab).hidden;
  if (isChange && tab === "cases") overviewScroll = scrollY;
  for (const link of document.querySelectorAll("[data-tab]")) {
    byId(link.dataset.tab).hidden = link.dataset.tab !== tab;
    link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  }
  if (isChange) scrollTo(0, tab === "overview" ? overviewScroll : 0);
  if (tab === "cases") showCases(Object.fromEntries(new URLSearchParams(query)));
  if (place === "judges") byId("judges")?.scrollIntoView();
}

setUpCases();
fill(byId("grid"), scenarioGrid());
fill(byId("groups"), failureGroups());
addEventListener("hashchange", route);
route();
