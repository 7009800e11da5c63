// Dropping a file to import, and counting tokens while typing.

import { say_count } from "./page.js";

const byId = (id) => document.getElementById(id);
const IN_EVERY_PROMPT = ["description", "personality", "scenario", "system_prompt", "post_history", "note"];

// The server estimates in the same way, and sends its two rates with the field.
function estimate(field) {
  const [ascii, other] = field.labels[0].querySelector("[data-tokens]").dataset.tokens.split(" ");
  const bytes = new TextEncoder().encode(field.value);
  const plain = bytes.filter((byte) => byte < 128).length;
  return Math.ceil(plain / ascii + (bytes.length - plain) / other);
}

function showTotal() {
  if (!byId("total")) return;
  const total = IN_EVERY_PROMPT.reduce((sum, name) => sum + estimate(byId("profile").elements[name]), 0);
  byId("total").textContent = say_count("About {count:,} token in every prompt", "About {count:,} tokens in every prompt", total);
}

document.addEventListener("input", ({ target }) => {
  const count = target.labels?.[0]?.querySelector("[data-tokens]");
  if (count) count.textContent = say_count("{count:,} token", "{count:,} tokens", estimate(target));
  showTotal();
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    const form = document.querySelector("form.drop");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("over", kind === "dragover");
    if (kind !== "drop") return;
    const field = form.querySelector("[type=file]");
    field.files = event.dataTransfer.files;
    for (const heard of ["input", "change"]) field.dispatchEvent(new Event(heard, { bubbles: true }));
  });
}

document.addEventListener("refreshed", () => {
  showTotal();
  for (const form of document.querySelectorAll("details form[data-unsaved]")) form.closest("details").open = true;
});
showTotal();
