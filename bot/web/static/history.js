// Scrolls through a chat of any length. Only a part of it is in the page, and that part moves.

import { fetched, holdPlace, notify, remember, say } from "./page.js";

const MOST_LINES = 300;
const LINES_ABOVE = 50;
const ROOM_FOR_NEW_LINES = 60;
const FETCH_AHEAD_PIXELS = 1200;
const AT_THE_END_PIXELS = 3;
const TRY_AGAIN_MILLISECONDS = 3000;
const byId = (id) => document.getElementById(id);
const stored = () => [...byId("lines").querySelectorAll(":scope > [id^=line-]")];
const numberOf = (line) => Number(line.id.slice("line-".length));
const isEdited = (line) => line.querySelector(".editor:not([hidden])");
const beyond = (side) => byId("lines").querySelector(`.beyond.${side}`);
// It counts the times that the page's part of the chat was replaced. A page that was asked for before is dropped.
let moves = 0;
let lastMove = null;
let isPaging = false;
let isAtTheEnd = false;
const refreshes = new Set();

function addressOf(part) {
  const address = new URL(location.href);
  for (const name of ["line", "before", "after", "count", "scene"]) address.searchParams.delete(name);
  if ("earlier" in byId("lines").dataset) address.searchParams.set("scene", byId("lines").dataset.scene);
  for (const [name, value] of Object.entries(part)) address.searchParams.set(name, value);
  return address;
}

// Returns the lines of that part, with the labels between them and the marks at either end.
async function read(part) {
  const lines = (await fetched(addressOf(part))).getElementById("lines");
  if (lines?.dataset.scene !== byId("lines").dataset.scene) throw new RangeError();
  return [...lines.children].filter((each) => !each.matches(".coming"));
}

function fail(error) {
  const hasChanged = error instanceof RangeError;
  notify(hasChanged ? say("This chat has changed. Reload the page.") : say("More of this chat could not be loaded."), true);
}

function fromTheEnd() {
  const { scrollHeight, scrollTop, clientHeight } = byId("lines");
  return scrollHeight - scrollTop - clientHeight;
}

function dropRepeatedDays() {
  let day;
  for (const label of byId("lines").querySelectorAll(".day")) {
    if (label.textContent === day) label.remove();
    day = label.textContent;
  }
}

// Drops the lines that are furthest behind the reader, unless one is being edited or written.
function trim(side) {
  const [all, lines] = [stored(), byId("lines")];
  const extra = side === "earlier" ? all.slice(0, -MOST_LINES) : all.slice(MOST_LINES);
  if (!extra.length || extra.some(isEdited) || lines.querySelector(".coming")) return;
  const children = [...lines.children];
  const gone = side === "earlier" ? children.slice(0, children.indexOf(extra.at(-1)) + 1) : children.slice(children.indexOf(extra[0]));
  const day = side === "earlier" && gone.findLast((each) => each.matches(".day"));
  for (const each of gone) if (each !== day) each.remove();
  lines[side === "earlier" ? "prepend" : "append"](byId(`${side}-lines`).content.firstElementChild.cloneNode(true));
}

async function page(side) {
  const [all, before] = [stored(), moves];
  const part = side === "earlier" ? { before: numberOf(all[0]) } : { after: numberOf(all.at(-1)) };
  const other = side === "earlier" ? "later" : "earlier";
  const found = await read(part);
  if (moves !== before || refreshes.size) return;
  const putBack = holdPlace(byId("lines"));
  // If the lines that were asked for have gone, others come that may be here already.
  beyond(side)?.replaceWith(...found.filter((each) => !each.matches(`.beyond.${other}`) && !byId(each.id)));
  trim(other);
  dropRepeatedDays();
  putBack();
}

async function watch() {
  const lines = byId("lines");
  byId("ways").firstElementChild.hidden = !beyond("later") && fromTheEnd() < lines.clientHeight / 2;
  isAtTheEnd = !beyond("later") && fromTheEnd() < AT_THE_END_PIXELS;
  const near = { earlier: lines.scrollTop, later: fromTheEnd() };
  const side = Object.keys(near).find((each) => near[each] < FETCH_AHEAD_PIXELS && beyond(each));
  if (!side || isPaging || refreshes.size || !stored().length) return;
  isPaging = true;
  try {
    await page(side);
  } catch (error) {
    fail(error);
    await new Promise((resolve) => setTimeout(resolve, TRY_AGAIN_MILLISECONDS));
    return;
  } finally {
    isPaging = false;
  }
  watch();
}

// Shows another part of the chat, unless `isHere`. What is being written stays at the end.
async function move(part, isHere, scroll) {
  const mine = (lastMove = {});
  try {
    await Promise.all(refreshes);
    const found = isHere() ? null : await read(part);
    await Promise.all(refreshes);
    if (mine !== lastMove) return;
    if (found) byId("lines").replaceChildren(...found, ...byId("lines").querySelectorAll(".coming"));
    moves++;
    dropRepeatedDays();
    scroll(byId("lines"));
    watch();
  } catch (error) {
    fail(error);
  }
}

function toLatest() {
  return move({}, () => !beyond("later"), (lines) => (lines.scrollTop = lines.scrollHeight));
}

function pointAt(number) {
  const line = byId(`line-${number}`);
  document.querySelector(".sought")?.classList.remove("sought");
  line.classList.add("sought");
  line.scrollIntoView({ block: line.offsetHeight < byId("lines").clientHeight ? "center" : "start" });
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("#to-start")) move({ after: 0 }, () => !beyond("earlier"), (lines) => (lines.scrollTop = 0));
  if (target.closest("#to-latest")) toLatest();
  const { line, scene } = target.closest("#found a")?.dataset ?? {};
  if (!line || scene !== byId("lines").dataset.scene || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("finding").close();
  move({ line }, () => byId(`line-${line}`), () => pointAt(line));
});

document.addEventListener("sending", ({ target }) => {
  if ("branches" in target.dataset) byId("branching").showModal();
  // A message is added at the end, so that is where its writer wants to be.
  if (target.id === "composer" && beyond("later")) toLatest();
});

document.addEventListener("failed", ({ target }) => "branches" in target.dataset && byId("branching").close());

// A page that is shown afresh has the same part of the chat, from a little above the reader.
document.addEventListener("refreshing", ({ detail }) => {
  const [all, top] = [stored(), byId("lines").getBoundingClientRect().top];
  const seen = all.findIndex((line) => line.getBoundingClientRect().bottom > top);
  const first = all.findIndex((line, at) => at >= seen - LINES_ABOVE || isEdited(line));
  const count = all.length - first + (beyond("later") ? 0 : ROOM_FOR_NEW_LINES);
  detail.address = addressOf(first < 0 ? {} : { after: numberOf(all[first]) - 1, count });
  refreshes.add(detail.finished);
  detail.finished.then(() => {
    refreshes.delete(detail.finished);
    moves++;
    watch();
  });
});

document.addEventListener("scroll", ({ target }) => target.id === "lines" && watch(), { capture: true });

// A phone that is turned, or opens its keyboard, must not hide the latest line.
addEventListener("resize", () => isAtTheEnd && (byId("lines").scrollTop = byId("lines").scrollHeight));

const { sought } = byId("lines").dataset;
if (sought) pointAt(sought);
else byId("lines").scrollTop = byId("lines").scrollHeight;
remember("chat", decodeURIComponent(location.pathname.split("/").pop()));
history.replaceState(null, "", addressOf({}));
watch();
