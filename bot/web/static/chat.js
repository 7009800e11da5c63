// The chat's mood wheel, and the memories behind a reply.

import "./editors.js";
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

remember("character", document.querySelector(".talk").dataset.character);
