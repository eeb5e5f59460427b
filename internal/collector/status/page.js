"use strict";
const refreshMS = 2000, oldAfterMS = 10000, readerGoneAfterMS = 10000;
const byId = id => document.getElementById(id);
const all = selector => [...document.querySelectorAll(selector)];
const hasMouse = matchMedia("(hover: hover)").matches;

let shownAt = Date.now(), touchedAt = 0, latestRequest = 0;
let paused = false, pressing = false, problem = "";
// ranks has the place of each policy and group in the last answer, which lists them worst first.
let ranks = ranksIn(document);

// Updating in place. No node is moved or made anew without need, so focus, hover and a click that has begun all survive.

function update(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  // A trace id must not slip away from under the pointer.
  if (hasMouse && shown.matches(".misses:hover")) return;
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  if (shown.hasAttribute("data-list")) updateById(shown, fresh);
  else updateByPosition(shown, fresh);
}

function updateByPosition(shown, fresh) {
  const olds = [...shown.childNodes], news = [...fresh.childNodes];
  news.forEach((node, i) => {
    if (!olds[i]) shown.append(node);
    else if (olds[i].nodeName === node.nodeName) update(olds[i], node);
    else olds[i].replaceWith(node);
  });
  olds.slice(news.length).forEach(node => node.remove());
}

// updateById keeps the order that is shown. A new item goes after the one that it follows in the answer.
function updateById(shown, fresh) {
  const olds = [...shown.children];
  let previous;
  for (const item of [...fresh.children]) {
    const at = olds.findIndex(old => old.id === item.id);
    if (at >= 0) {
      [previous] = olds.splice(at, 1);
      update(previous, item);
      continue;
    }
    if (previous) previous.after(item);
    else shown.prepend(item);
    previous = item;
  }
  const isFocusedMiss = item => item.matches("li") && item.contains(document.activeElement);
  olds.filter(item => !isFocusedMiss(item)).forEach(item => item.remove());
}

// The reader's place.

function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.height > 0 && box.bottom > byId("controls").offsetHeight && box.top < innerHeight && !element.matches("details:not([open]) > .group *");
}

// keepingPlace makes a change, and scrolls so that what the reader points at, has focused or sees first stays where it is.
function keepingPlace(change) {
  const blocks = all("main h2, summary, main .card").filter(isOnScreen);
  const pointedAt = blocks.filter(block => hasMouse && block.matches(":hover"));
  const focused = blocks.filter(block => block.contains(document.activeElement));
  // At the top, the place is the headline.
  const anchors = scrollY > 0 ? [...pointedAt, ...focused, ...blocks] : [];
  const tops = anchors.map(block => block.getBoundingClientRect().top);
  change();
  const i = anchors.findIndex(block => block.isConnected);
  if (i < 0) return;
  const top = scrollY + anchors[i].getBoundingClientRect().top - tops[i];
  // A page that has become shorter could not scroll that far.
  document.body.style.minHeight = `${top + innerHeight}px`;
  scrollTo(scrollX, top);
}

function ranksIn(page) {
  return new Map([...page.querySelectorAll("section, details")].map((item, rank) => [item.id, rank]));
}

function unsortedLists() {
  const isEarly = item => ranks.get(item.id) > ranks.get(item.nextElementSibling?.id);
  return all("[data-list]").filter(list => [...list.children].some(isEarly));
}

function sort() {
  for (const list of unsortedLists()) {
    list.append(...[...list.children].sort((a, b) => ranks.get(a.id) - ranks.get(b.id)));
  }
  byId("sort").ariaDisabled = true;
}

function isBeingRead() {
  return scrollY > 0 || Date.now() - touchedAt < readerGoneAfterMS || byId("policies").contains(document.activeElement);
}

// Refreshing.

// unfold leaves each group as the reader had it, unless it starts to fail. One that a filter brings in has not just started.
function unfold(page, filtered) {
  for (const fresh of page.querySelectorAll("details")) {
    const shown = byId(fresh.id), failing = fresh.dataset.state === "failing";
    if (shown) fresh.open = shown.open || (failing && shown.dataset.state !== "failing");
    else fresh.open ||= failing && !filtered;
  }
}

function show(page) {
  const verdict = page.getElementById("verdict");
  if (verdict.dataset.state !== byId("verdict").dataset.state) byId("announcement").textContent = verdict.querySelector("h1").textContent;
  ranks = ranksIn(page);
  keepingPlace(() => ["verdict", "policies", "notice"].forEach(id => update(byId(id), page.getElementById(id))));
  if (!isBeingRead()) sort();
  byId("sort").ariaDisabled = unsortedLists().length === 0;
  shownAt = Date.now();
}

// address asks the Collector to keep the groups in use on the page, even if they are no longer among the worst.
function address() {
  const query = new URLSearchParams(location.search), groups = all("details");
  const focused = groups.filter(group => group.contains(document.activeElement));
  const seen = isBeingRead() ? groups.filter(isOnScreen) : [];
  // It keeps only so many, and the worst need no keeping.
  const open = groups.filter(group => group.open).sort((a, b) => ranks.get(b.id) - ranks.get(a.id));
  for (const group of new Set([...focused, ...seen, ...open])) query.append("keep", group.id);
  return `${location.pathname}?${query}`;
}

function hasSelection() {
  return document.activeElement !== byId("filter") && !getSelection().isCollapsed;
}

function isHeld() {
  return paused || pressing || hasSelection();
}

// refresh shows new figures. After a change of the filter, they come even in a pause.
async function refresh({filtered = false} = {}) {
  const request = ++latestRequest;
  try {
    const response = await fetch(address(), {signal: AbortSignal.timeout(oldAfterMS)});
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    problem = "";
    if (request !== latestRequest || (isHeld() && !filtered)) return;
    unfold(page, filtered);
    show(page);
    if (filtered) showWorstFirst();
  } catch {
    problem = "The Collector does not answer.";
  }
  showBanner();
}

function showWorstFirst() {
  sort();
  document.body.style.minHeight = "";
  scrollTo(0, Math.min(scrollY, byId("verdict").offsetTop + byId("verdict").offsetHeight));
}

function showBanner() {
  const {at, state} = byId("verdict").dataset, old = Date.now() - shownAt > oldAfterMS;
  let title = state, text = "";
  if (paused) [title, text] = ["Paused", `Paused: these figures are from ${at}.`];
  else if (hasSelection()) [title, text] = ["Paused", `Paused while text is selected: these figures are from ${at}.`];
  else if (old) [title, text] = ["Old figures", `These figures are old: they are from ${at}. ${problem}`];
  if (byId("banner").textContent !== text) byId("banner").textContent = text;
  byId("banner").hidden = !text;
  document.body.classList.toggle("old", title === "Old figures");
  document.title = `${title} - SLO status`;
}

async function keepFresh() {
  if (!isHeld()) await refresh();
  setTimeout(keepFresh, refreshMS);
}

// The controls.

async function copyTraceId(button) {
  const code = button.parentElement.querySelector("code");
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers give no clipboard to plain HTTP beyond loopback, but they still copy a selection.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
    if (copied) getSelection().removeAllRanges();
  }
  button.textContent = copied ? "Copied" : "Selected";
  byId("announcement").textContent = `${button.textContent} ${code.textContent}`;
}

byId("policies").addEventListener("click", event => {
  if (event.target.matches(".misses button")) copyTraceId(event.target);
});
byId("filter").addEventListener("input", event => {
  history.replaceState(null, "", "?" + new URLSearchParams({q: event.target.value}));
  refresh({filtered: true});
});
byId("sort").addEventListener("click", showWorstFirst);
byId("pause").addEventListener("click", event => {
  paused = !paused;
  event.target.textContent = paused ? "Resume" : "Pause";
  if (paused) showBanner();
  else refresh();
});
for (const name of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(name, () => touchedAt = Date.now(), {passive: true});
}
for (const name of ["pointerdown", "pointermove", "pointerup", "pointercancel", "blur"]) {
  addEventListener(name, event => pressing = event.buttons > 0);
}
setInterval(showBanner, 1000);
setTimeout(keepFresh, refreshMS);
