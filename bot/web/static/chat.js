// The chat's cast, its mood wheel, and the memories behind a reply.

import "./editors.js";
import "./writing.js";
import { type } from "./commands.js";
import { remember } from "./page.js";

let petals = outlines();

function outlines() {
  return [...document.querySelectorAll(".wheel .filled")].map((petal) => `path("${petal.getAttribute("d")}")`);
}

function findOthers() {
  document.getElementById("casting").requestSubmit();
}

function hideMind() {
  const explained = document.querySelector(".explained");
  document.getElementById("show-mind").ariaExpanded = false;
  explained?.classList.remove("explained");
  (explained?.querySelector("[data-explains] button") ?? document.getElementById("show-mind")).focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("#hide-mind")) hideMind();
  if (target.closest("[data-dialog=cast]")) findOthers();
  const to = target.closest("[data-whispers]")?.dataset.whispers;
  const said = document.getElementById("composer").elements.text.value.replace(/^\/whisper \S+ /, "");
  // The box can take the focus once the dialog has closed.
  if (to) setTimeout(() => type(`/whisper ${to} ${said}`));
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.id === "casting") findOthers();
});

document.addEventListener("succeeded", ({ target }) => {
  // A form is sent once at a time, so what was typed meanwhile is searched for now.
  if (target.id === "casting" && target.elements.search.value !== target.dataset.sent) setTimeout(findOthers);
});

document.addEventListener("sending", ({ target }) => {
  if (target.id === "casting") target.dataset.sent = target.elements.search.value;
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && document.getElementById("hide-mind").checkVisibility()) hideMind();
});

document.addEventListener("succeeded", ({ target }) => {
  if (!("explains" in target.dataset)) return;
  document.querySelector(".explained")?.classList.remove("explained");
  target.closest(".line").classList.add("explained");
  document.getElementById("show-mind").ariaExpanded = true;
  document.getElementById("mind").scrollTop = 0;
  target.closest(".line").scrollIntoView({ block: "nearest" });
});

document.addEventListener("refreshed", () => {
  document.getElementById("composer").elements.text.placeholder = document.getElementById("invitation").content.textContent;
  const before = petals;
  petals = outlines();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const [number, petal] of document.querySelectorAll(".wheel .filled").entries()) {
    petal.animate({ d: [before[number], petals[number]] }, { duration: 700, easing: "ease-out" });
  }
});

remember("character", document.querySelector(".talk").dataset.character);
