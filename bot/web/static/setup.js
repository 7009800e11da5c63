// The set-up screen: the fields that go with a provider, and waiting for a platform or a code.

import { refresh, say, say_count } from "./page.js";

const PAUSE_MILLISECONDS = 1500;
const byId = (id) => document.getElementById(id);

function showProvider() {
  const form = byId("model");
  if (!form) return;
  const { provider, url, key } = form.elements;
  const builtIn = provider.value === "built-in";
  for (const [id, shown] of [["server", provider.value && !builtIn], ["built-in", builtIn]]) {
    byId(id).hidden = byId(id).disabled = !shown;
  }
  for (const advice of form.querySelectorAll("[data-for]")) advice.hidden = advice.dataset.for !== provider.value;
  const saved = form.dataset.keyFor && form.dataset.keyFor === url.value.trim().replace(/\/+$/, "");
  key.placeholder = saved ? say("Leave empty to keep the saved key") : "";
  byId("test").classList.toggle("primary", !byId("use"));
}

let everyModel = [];

// Safari shows hidden options, so those that do not fit are taken out.
function findModels(typed) {
  const list = byId("model-list");
  const words = typed.toLowerCase().split(/\s+/);
  const chosen = list.value;
  const fitting = everyModel.filter(({ value }) => words.every((word) => value.toLowerCase().includes(word)));
  list.replaceChildren(...fitting);
  list.value = fitting.some(({ value }) => value === chosen) ? chosen : fitting[0]?.value;
  byId("models-found").textContent = typed && say_count("{count} model fits.", "{count} models fit.", fitting.length);
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "find-model") return findModels(target.value);
  if (target.form?.id !== "model" || target.name === "model") return;
  if (target.name === "provider") {
    // A key that was typed for one provider must not go to the next.
    target.form.elements.key.value = "";
    target.form.elements.url.value = target.dataset.url;
    target.form.querySelector(".failure")?.remove();
  }
  byId("models").replaceChildren();
  showProvider();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown" && event.target.id === "find-model") byId("model-list").focus();
  if (event.key !== "Enter" || !event.target.matches("#model [name=model], #find-model")) return;
  // Enter would press the form's first button, which tests the connection again.
  event.preventDefault();
  byId("use").click();
});

document.addEventListener("succeeded", (event) => {
  if (event.detail.fill !== "models") return;
  event.preventDefault();
  // A test saves nothing, so what was typed must outlast a refresh.
  event.target.dataset.unsaved = "";
  byId("models").innerHTML = event.detail.html;
  // The server may have been found on its other port.
  event.target.elements.url.value = byId("models").querySelector("[data-address]").dataset.address;
  showProvider();
  everyModel = [...(byId("model-list")?.options ?? [])];
  (byId("find-model") ?? event.target.elements.model).focus();
});

document.addEventListener("refreshed", () => {
  for (const form of document.querySelectorAll("details > form[data-unsaved]")) form.parentNode.open = true;
  showProvider();
});

async function watch() {
  if (document.querySelector("[data-waits]") && !document.querySelector("[aria-busy]")) {
    // If the bot is away just now, the next round asks again.
    await fetch("/setup/state")
      .then((answer) => answer.text())
      .then((state) => state !== byId("steps").dataset.state && refresh())
      .catch(() => {});
  }
  setTimeout(watch, PAUSE_MILLISECONDS);
}

showProvider();
watch();
