// Keeps unsaved text in this browser, so that it is still there after a reload or a link.
//
// A form has a draft if it has an id and a text area.

import { element, say } from "./page.js";

const PREFIX = "draft ";
const KEPT_MILLISECONDS = 7 * 86_400_000;
const person = document.getElementById("main")?.dataset.person;

function hasDraft(form) {
  return person && form?.matches("[id][method=post]:has(textarea)");
}

function keyOf(form) {
  return `${PREFIX}${person} ${form.getAttribute("action")} ${form.getAttribute("id")}`;
}

function textFields(form) {
  return [...form.elements].filter((field) => ["textarea", "text"].includes(field.type));
}

// The version that was edited goes with the text, so a draft cannot undo a later change unseen.
function versionOf(field) {
  return field.form.elements[`based-on:${field.name}`];
}

export function saveDraft(form) {
  const changed = textFields(form).filter((field) => field.value !== field.defaultValue);
  const texts = changed.map((field) => [field.name, field.value, versionOf(field)?.value]);
  try {
    if (texts.length) localStorage.setItem(keyOf(form), JSON.stringify({ at: Date.now(), texts }));
    else localStorage.removeItem(keyOf(form));
  } catch {
    // The browser's store is full. The text is still in the form.
  }
}

function restore(form) {
  const { texts = [] } = JSON.parse(localStorage.getItem(keyOf(form))) ?? {};
  const fields = textFields(form);
  for (const [name, text, version] of texts) {
    const field = fields.find((each) => each.name === name);
    if (!field || text.trim() === field.defaultValue.trim()) continue;
    field.value = text;
    if (version) versionOf(field).value = version;
    form.dataset.unsaved = "";
  }
  if (!("unsaved" in form.dataset) || "stays" in form.dataset) return;
  const discard = Object.assign(element("button", "quiet", say("Discard")), { type: "button" });
  discard.onclick = () => {
    localStorage.removeItem(keyOf(form));
    delete form.dataset.unsaved;
    location.reload();
  };
  form.prepend(element("p", "banner draft row between", say("This has text that you did not save."), discard));
  form.hidden = false;
  form.closest("details")?.setAttribute("open", "");
}

function removeDrafts(isDue) {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX) && isDue(JSON.parse(localStorage.getItem(key)))) localStorage.removeItem(key);
  }
}

function drop(form) {
  localStorage.removeItem(keyOf(form));
  form.querySelector(".draft")?.remove();
}

document.addEventListener("input", ({ target }) => hasDraft(target.form) && saveDraft(target.form));
document.addEventListener("reset", ({ target }) => hasDraft(target) && drop(target));

document.addEventListener("succeeded", ({ target, detail }) => {
  // Whoever uses the browser after a log-out must find nothing.
  if (detail.go === "/login") {
    removeDrafts(() => true);
    sessionStorage.clear();
  } else if (hasDraft(target) && !("stays" in target.dataset)) drop(target);
});

removeDrafts(({ at }) => Date.now() - at > KEPT_MILLISECONDS);
[...document.forms].filter(hasDraft).forEach(restore);
