"use strict";
const refreshMS = 2000, oldAfterMS = 10000;
const byId = id => document.getElementById(id);
let shownAt = new Date(), problem = "", latestRequest = 0;

// replace swaps the figures, and keeps what is unfolded, what has the focus, and what is at the top of the screen.
function replace(page) {
  const groups = [...document.querySelectorAll("details")];
  for (const group of groups) {
    const fresh = page.getElementById(group.id);
    if (fresh) fresh.open = group.open;
  }
  const anchor = scrollY > 0 && groups.find(group => group.getBoundingClientRect().bottom > 0);
  const top = anchor && anchor.getBoundingClientRect().top, focused = document.activeElement.id;
  const state = page.getElementById("verdict").dataset.state;
  if (state !== byId("verdict").dataset.state) byId("announcement").textContent = state;
  for (const id of ["verdict", "policies"]) byId(id).replaceWith(page.getElementById(id));
  document.title = page.title;
  if (focused) byId(focused)?.focus({preventScroll: true});
  if (anchor && byId(anchor.id)) scrollBy(0, byId(anchor.id).getBoundingClientRect().top - top);
}

async function refresh() {
  const request = ++latestRequest;
  try {
    const response = await fetch(location.pathname + location.search, {signal: AbortSignal.timeout(oldAfterMS)});
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (request !== latestRequest) return;
    if (document.activeElement !== byId("filter") && !getSelection().isCollapsed) {
      problem = "They stay while text is selected.";
      return;
    }
    replace(page);
    shownAt = new Date();
    problem = "";
  } catch {
    problem = "The Collector does not answer.";
  }
}

function markIfOld() {
  const old = Date.now() - shownAt > oldAfterMS;
  const text = old ? `These figures are old: they are from ${shownAt.toISOString().slice(11, 19)} UTC. ${problem}` : "";
  if (byId("old").textContent !== text) byId("old").textContent = text;
  byId("old").hidden = !old;
  if (old) document.title = "Old figures - SLO status";
}

async function keepFresh() {
  await refresh();
  markIfOld();
  setTimeout(keepFresh, refreshMS);
}

byId("filter").addEventListener("input", event => {
  history.replaceState(null, "", "?" + new URLSearchParams({q: event.target.value}));
  refresh();
});
setInterval(markIfOld, 1000);
setTimeout(keepFresh, refreshMS);
