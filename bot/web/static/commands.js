// Suggests commands as a slash is typed, and keeps their answers among the lines until the page is left.

import { acceptAnyFile } from "./attaching.js";
import { element, say } from "./page.js";

const PAUSE_MILLISECONDS = 80;
// Past this, what is typed is a command's own text, and nothing is left to suggest.
const BEGINNING = /^\/(?!\/)\S{0,40}( +\S{0,40}){0,3}$/;
const byId = (id) => document.getElementById(id);
const numberOf = (line) => Number(line.id.slice("line-".length));
const lastLine = () => Math.max(0, ...[...document.querySelectorAll("#lines > .line[id]")].map(numberOf));
const composer = byId("composer");
const field = composer.elements.text;
const [list, usage] = [byId("suggestions"), byId("usage")];
const answers = new Set();
let scene = byId("lines").dataset.scene;
let timer;
let farewell = null;

function highlight(option) {
  for (const each of list.children) each.ariaSelected = each === option;
  option?.scrollIntoView({ block: "nearest" });
  if (option) field.setAttribute("aria-activedescendant", option.id);
  else field.removeAttribute("aria-activedescendant");
}

function offer(suggestions) {
  list.replaceChildren(...suggestions.map(({ text, label, about }, number) => {
    const option = element("li", "", element("b", "", label), element("small", "", about));
    option.dataset.text = text;
    return Object.assign(option, { id: `suggestion-${number}`, role: "option" });
  }));
  list.hidden = !suggestions.length;
  highlight(null);
}

export function type(text) {
  field.value = text;
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

async function ask() {
  const text = field.value;
  const body = new URLSearchParams(text.endsWith(" ") ? { text, finished: "yes" } : { text });
  const found = await fetch(list.dataset.address, { method: "POST", body }).then((answer) => answer.json()).catch(() => ({}));
  if (field.value !== text || !found.suggestions) return;
  offer(found.suggestions);
  acceptAnyFile(found.takes_a_file);
  usage.hidden = !found.usage;
  if (found.usage) usage.replaceChildren(element("b", "", found.usage[0]), element("small", "", found.usage[1]));
  // Enter finishes half a name, and sends a whole one.
  else if (text.length > 1 && found.suggestions[0]?.text.trim() !== text.toLowerCase()) highlight(list.firstElementChild);
}

function suggest() {
  clearTimeout(timer);
  highlight(null);
  if (BEGINNING.test(field.value)) timer = setTimeout(ask, PAUSE_MILLISECONDS);
  else offer([]);
  if (!/^\/\w+\s/.test(field.value)) {
    usage.hidden = true;
    acceptAnyFile(false);
  }
}

function press(event) {
  if (list.hidden || event.isComposing) return;
  const options = [...list.children];
  const at = options.findIndex((each) => each.ariaSelected === "true");
  if (event.key === "ArrowDown") highlight(options[(at + 1) % options.length]);
  else if (event.key === "ArrowUp") highlight(options.at(Math.max(at, 0) - 1));
  else if (event.key === "Escape") offer([]);
  else if (!event.shiftKey && (event.key === "Tab" || (event.key === "Enter" && at >= 0))) type(options[Math.max(at, 0)].dataset.text);
  else return;
  event.preventDefault();
  event.stopPropagation();
}

function download({ name, type, data }) {
  const address = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (each) => each.charCodeAt(0))], { type }));
  const link = Object.assign(element("a", "button", say("Download {file}", { file: name })), { href: address, download: name });
  return type.startsWith("image/") ? [Object.assign(element("img", ""), { src: address, alt: name }), link] : [link];
}

// An answer stands after the line that was the last when it came, if that part of the chat is in the page.
function place({ article, after }) {
  const lines = [...document.querySelectorAll("#lines > .line[id]")];
  const later = lines.find((line) => numberOf(line) > after);
  const side = later ? later === lines[0] && "earlier" : "later";
  if (side && byId("lines").querySelector(`.beyond.${side}`)) return;
  byId("lines").insertBefore(article, later ?? document.querySelector("#lines > .coming.reply"));
}

function show({ command, html, files }) {
  const words = Object.assign(element("div", "story"), { innerHTML: html });
  const close = Object.assign(element("button", "quiet", say("Dismiss")), { type: "button" });
  const header = element("header", "row between", element("small", "", say("{command} · the characters do not see this", { command })), close);
  const article = element("article", "answer", header, words, ...files.flatMap(download));
  const answer = { article, after: lastLine(), isNew: true };
  close.onclick = () => {
    answers.delete(answer);
    article.remove();
    field.focus();
  };
  answers.add(answer);
  place(answer);
}

field.addEventListener("input", suggest);
composer.addEventListener("keydown", press, { capture: true });
// The focus stays in the box, so that a phone's keyboard stays up.
list.addEventListener("mousedown", (event) => event.preventDefault());
list.addEventListener("click", ({ target }) => target.closest("li") && type(target.closest("li").dataset.text));

document.addEventListener("sending", () => setTimeout(() => field.value || suggest()));

document.addEventListener("news", ({ detail }) => {
  if (detail.answer) show(detail.answer);
  if (detail.logged_out) farewell = [...answers].pop()?.article.querySelector(".story").textContent ?? "";
});

document.addEventListener("succeeded", ({ detail }) => {
  if (farewell !== null) Object.assign(detail, { go: "/login", done: farewell });
}, { capture: true });

document.addEventListener("refreshed", () => {
  const fresh = [...answers].filter((each) => each.isNew);
  if (scene !== byId("lines").dataset.scene) {
    scene = byId("lines").dataset.scene;
    answers.clear();
    for (const each of fresh) answers.add(Object.assign(each, { after: lastLine() }));
  }
  answers.forEach(place);
  for (const each of fresh) each.isNew = false;
  // A long answer is read from its top, once the chat has scrolled to its end.
  requestAnimationFrame(() => fresh[0]?.article.scrollIntoView({ block: "start" }));
});
