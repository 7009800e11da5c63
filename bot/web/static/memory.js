// Selecting several memories.

import { say, say_count } from "./page.js";

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-selects]")) return;
  const boxes = [...target.form.querySelectorAll("[name=memory]")];
  const all = document.getElementById("all");
  if (target === all) for (const box of boxes) box.checked = all.checked;
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("selected").textContent = count ? say_count("{count} selected", "{count} selected", count) : say("Select all");
  document.getElementById("changes").hidden = !count;
});
