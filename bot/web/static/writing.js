// Sends a message and shows its replies as they are written, also those that an earlier page asked for.

import { attach, attached } from "./attaching.js";
import { saveDraft } from "./drafts.js";
import { stop } from "./forms.js";
import "./line.js";
import { element } from "./page.js";

const AT_THE_END_PIXELS = 3;
const ASK_AGAIN_MILLISECONDS = 3000;
const byId = (id) => document.getElementById(id);
const field = byId("composer").elements.text;
const SENT = `sent ${byId("main").dataset.person} ${location.pathname}`;
let writing = null;
let stopped = null;
let keepsUp = true;
let lastTop = 0;

// This tab's last message, for as long as it has not heard what became of it.
function unconfirmed() {
  return JSON.parse(sessionStorage.getItem(SENT));
}

// The page keeps up with a reply until the reader scrolls up, and again once they are back at the end.
function noteScrolling() {
  const { scrollHeight, scrollTop, clientHeight } = byId("lines");
  if (scrollHeight - scrollTop - clientHeight < AT_THE_END_PIXELS) keepsUp = true;
  else if (scrollTop < lastTop) keepsUp = false;
  lastTop = scrollTop;
}

function keepUp() {
  if (!keepsUp) return;
  byId("lines").scrollTop = byId("lines").scrollHeight;
  lastTop = byId("lines").scrollTop;
}

function fit() {
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
}

function type(text) {
  field.value = text;
  saveDraft(field.form);
  fit();
}

function giveBack(text) {
  type([text, field.value].filter(Boolean).join("\n"));
}

function post(form, values) {
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  form.requestSubmit();
}

function follow() {
  if (writing) return;
  const { request, text } = unconfirmed() ?? byId("lines").dataset;
  if (request && request !== stopped) post(byId("follow"), { request, text });
}

function begin(form) {
  const [own, reply] = byId("coming").content.cloneNode(true).children;
  const lines = byId("lines");
  const [request, text] = [form.elements.request.value, form.elements.text?.value ?? ""];
  const files = form === field.form ? attached() : [];
  writing = { form, request, text, files, own, replies: [reply], replaces: null };
  form.closest("dialog")?.close();
  if (form.dataset.writes) {
    const line = form.closest(".line");
    const same = [".avatar", "header b", ...(form.dataset.writes === "more" ? [".story"] : [])];
    for (const part of same) reply.querySelector(part).replaceWith(line.querySelector(part).cloneNode(true));
    writing.replaces = form.elements.line.value;
  }
  if (form === field.form) {
    sessionStorage.setItem(SENT, JSON.stringify({ request, text }));
    own.querySelector(".story").textContent = [text, ...files.map((file) => file.name)].join("\n").trim();
    own.classList.add("plain");
    lines.querySelector(".empty")?.remove();
    lines.append(own);
    attach([]);
    type("");
  }
  if (form.id !== "follow") keepsUp = true;
  document.body.classList.add("writing");
  byId("send").disabled = true;
  place();
  keepUp();
}

// A page that was loaded meanwhile has the replies that were stored by then.
function place() {
  const { replies, replaces } = writing;
  byId("lines").ariaBusy = true;
  for (const reply of replies) {
    reply.hidden = reply.dataset.line !== String(replaces) && Boolean(byId(`line-${reply.dataset.line}`));
    if (!reply.isConnected) byId("lines").append(reply);
  }
  byId(`line-${replaces}`)?.setAttribute("hidden", "");
}

function showOwn(said) {
  const { own, files } = writing;
  own.querySelector(".story").innerHTML = said;
  own.querySelector(".story").append(...files.map((file) => element("p", "", file.name)));
  own.classList.remove("plain");
}

function showReply({ speaker, picture, html, line }, number) {
  const reply = (writing.replies[number] ??= byId("coming").content.lastElementChild.cloneNode(true));
  const [avatar, story] = [reply.querySelector(".avatar"), reply.querySelector(".story")];
  reply.querySelector("header b").textContent = speaker;
  reply.classList.add("named");
  if (avatar.getAttribute("src") !== picture) avatar.src = picture;
  if (story.innerHTML !== html) story.innerHTML = html;
  if (line) reply.dataset.line = line;
}

function end(isSettled) {
  if (isSettled && unconfirmed()?.request === writing.request) sessionStorage.removeItem(SENT);
  byId("lines").ariaBusy = byId("send").disabled = false;
  document.body.classList.remove("writing");
  document.addEventListener("refreshed", keepUp, { once: true });
  writing = null;
}

// This runs before the form is sent, and gives the request its name.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("writes" in form.dataset)) return;
  if (writing || (form === field.form && !field.value.trim() && !attached().length)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (form.id !== "follow") {
    const isRepeat = form === field.form && field.value && unconfirmed()?.text === field.value;
    const fresh = crypto.getRandomValues(new Uint32Array(4)).join("x");
    form.elements.request.value = isRepeat ? unconfirmed().request : fresh;
  }
}, { capture: true });

document.addEventListener("sending", ({ target }) => {
  if ("writes" in target.dataset) begin(target);
});

document.addEventListener("news", ({ target, detail: { said, replies, replaces } }) => {
  if (target !== writing?.form) return;
  noteScrolling();
  if (said !== undefined) showOwn(said);
  replies?.forEach(showReply);
  writing.replaces ??= replaces;
  place();
  keepUp();
});

document.addEventListener("succeeded", (event) => {
  const { target, detail } = event;
  if (target === writing?.form) end(true);
  else if (target.id === "stopping" && writing) {
    event.preventDefault();
    // The bot has no reply for it, and may not even have heard of it yet.
    if (writing.request === stopped && !detail.answered) setTimeout(stop, 0, writing.form);
  } else if (detail.typed) giveBack(detail.typed);
});

document.addEventListener("failed", ({ target, detail }) => {
  if (target.id === "stopping" && writing?.request === stopped) stop(writing.form);
  if (target !== writing?.form) return;
  const { request, text, files, replies, replaces } = writing;
  // A later speaker has failed. The message and the replies before it are kept.
  if (replies[0].dataset.line && !detail.unheard) {
    end(true);
    post(byId("stopping"), { request });
    return;
  }
  byId(`line-${replaces}`)?.removeAttribute("hidden");
  end(!detail.unheard);
  if (target.id === "follow" && detail.unheard) {
    for (const reply of replies) reply.remove();
    setTimeout(follow, ASK_AGAIN_MILLISECONDS);
    return;
  }
  giveBack(text);
  attach([...files, ...attached()]);
  for (const line of document.querySelectorAll("#lines .coming")) line.remove();
  if (detail.error) target.closest("dialog")?.showModal();
  // The text is back in the box, so the bot can let go of it.
  if (request === stopped || (!detail.unheard && (target === field.form || target.id === "follow"))) {
    stopped = request;
    post(byId("stopping"), { request });
  }
});

document.addEventListener("refreshed", () => {
  if (writing) place();
  // The form that asked for the refresh is free once this event is over.
  else if (byId("lines").dataset.request) setTimeout(follow);
});

byId("stop").addEventListener("click", () => {
  if (!writing) return;
  stopped = writing.request;
  post(byId("stopping"), { request: stopped });
});

document.addEventListener("scroll", ({ target }) => target.id === "lines" && noteScrolling(), { capture: true });

field.addEventListener("input", fit);
field.addEventListener("keydown", (event) => {
  // A phone's keyboard has no Shift and Enter, so there Enter starts a new line.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  field.form.requestSubmit();
});

// A page that is left may count its message as failed. The bot will say whether it was.
const sent = unconfirmed()?.text;
if (sent && (field.value === sent || field.value.startsWith(`${sent}\n`))) type(field.value.slice(sent.length + 1));
fit();
keepUp();
follow();
byId("greet")?.requestSubmit();
