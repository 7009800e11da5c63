// Sends a message and shows its reply as it is written, also one that an earlier page asked for.

import { attach, attached } from "./attaching.js";
import { saveDraft } from "./drafts.js";
import { stop } from "./forms.js";
import { refresh } from "./page.js";

const NEAR_THE_END_PIXELS = 80;
const ASK_AGAIN_MILLISECONDS = 3000;
const byId = (id) => document.getElementById(id);
const field = byId("composer").elements.text;
const SENT = `sent ${byId("main").dataset.person} ${location.pathname}`;
let writing = null;
let stopped = null;

// This tab's last message, for as long as it has not heard what became of it.
function unconfirmed() {
  return JSON.parse(sessionStorage.getItem(SENT));
}

function toTheEnd() {
  byId("lines").scrollTop = byId("lines").scrollHeight;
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
  writing = { form, request, text, files, reply };
  form.closest("dialog")?.close();
  if (form.dataset.writes === "again") form.closest(".line").hidden = true;
  if (form === field.form) {
    sessionStorage.setItem(SENT, JSON.stringify({ request, text }));
    own.querySelector(".story").textContent = [text, ...files.map((file) => file.name)].join("\n").trim();
    lines.querySelector(".empty")?.remove();
    lines.append(own);
    attach([]);
    type("");
  }
  lines.append(reply);
  lines.ariaBusy = byId("send").disabled = true;
  document.body.classList.add("writing");
  toTheEnd();
}

function end(isSettled) {
  if (isSettled && unconfirmed()?.request === writing.request) sessionStorage.removeItem(SENT);
  byId("lines").ariaBusy = byId("send").disabled = false;
  document.body.classList.remove("writing");
  document.addEventListener("refreshed", toTheEnd, { once: true });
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

document.addEventListener("news", ({ detail: { reply } }) => {
  if (!reply) return;
  const { scrollHeight, scrollTop, clientHeight } = byId("lines");
  writing.reply.querySelector(".story").innerHTML = reply;
  if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PIXELS) toTheEnd();
});

document.addEventListener("succeeded", ({ target }) => {
  if (target === writing?.form) end(true);
});

document.addEventListener("failed", ({ target, detail }) => {
  if (target !== writing?.form) return;
  const { request, text, files, reply } = writing;
  end(!detail.unheard);
  if (target.id === "follow" && detail.unheard) {
    reply.remove();
    setTimeout(follow, ASK_AGAIN_MILLISECONDS);
    return;
  }
  type([text, field.value].filter(Boolean).join("\n"));
  attach([...files, ...attached()]);
  for (const line of document.querySelectorAll("#lines .coming")) line.remove();
  target.closest(".line")?.removeAttribute("hidden");
  if (detail.error) target.closest("dialog")?.showModal();
  // The text is back in the box, so the bot can let go of it.
  if (request === stopped || (!detail.unheard && (target === field.form || target.id === "follow"))) {
    stopped = request;
    post(byId("stopping"), { request });
  }
});

document.addEventListener("refreshed", () => {
  if (writing) byId("lines").append(writing.reply);
  // The form that asked for the refresh is free once this event is over.
  else if (byId("lines").dataset.request) setTimeout(follow);
});

byId("stop").addEventListener("click", () => {
  if (!writing) return;
  stopped = writing.request;
  stop(writing.form);
});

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
toTheEnd();
follow();
byId("greet")?.requestSubmit();
