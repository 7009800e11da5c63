// The chat's mood wheel, its line editors, and the memories behind a reply.

import "./writing.js";
import { remember } from "./page.js";

let petals = outlines();

function outlines() {
  return [...document.querySelectorAll(".wheel .filled")].map((petal) => `path("${petal.getAttribute("d")}")`);
}

document.addEventListener("succeeded", ({ target }) => {
  if (!("explains" in target.dataset)) return;
  document.querySelector(".explained")?.classList.remove("explained");
  target.closest(".line").classList.add("explained");
  document.getElementById("show-mind").ariaExpanded = true;
});

document.addEventListener("refreshed", () => {
  const before = petals;
  petals = outlines();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const [number, petal] of document.querySelectorAll(".wheel .filled").entries()) {
    petal.animate({ d: [before[number], petals[number]] }, { duration: 700, easing: "ease-out" });
  }
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-edits]")) return;
  const editor = target.closest(".line").querySelector(".editor");
  editor.hidden = false;
  editor.elements.text.style.height = `${editor.elements.text.scrollHeight + 2}px`;
  editor.elements.text.focus();
});

document.addEventListener("reset", ({ target }) => {
  target.hidden = true;
  delete target.dataset.unsaved;
  target.closest(".line").querySelector("[data-edits]").focus();
});

remember("character", document.querySelector(".talk").dataset.character);
