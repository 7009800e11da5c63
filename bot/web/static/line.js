// A line's menu, copying it, and asking before something is removed.

import { confirmed, element, notify, say } from "./page.js";

const GAP_PIXELS = 4;

// A page that is not on HTTPS has no clipboard, and can only copy what is selected.
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const [focused, field] = [document.activeElement, element("textarea", "unseen", text)];
  document.body.append(field);
  field.select();
  const isCopied = document.execCommand("copy");
  field.remove();
  focused.focus({ preventScroll: true });
  return isCopied;
}

document.addEventListener("toggle", ({ target: menu, newState }) => {
  if (!menu.matches(".line .rest")) return;
  menu.classList.toggle("placed", newState === "open");
  if (newState !== "open") return;
  const { top, bottom, right } = menu.previousElementSibling.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight < document.getElementById("lines").getBoundingClientRect().bottom;
  menu.style.top = `${fitsBelow ? bottom + GAP_PIXELS : top - menu.offsetHeight - GAP_PIXELS}px`;
  menu.style.left = `${Math.max(GAP_PIXELS, right - menu.offsetWidth)}px`;
}, { capture: true });

document.addEventListener("click", async ({ target }) => {
  const button = target.closest(".line .rest :is(button, a)");
  button?.closest(".rest").hidePopover();
  if (!button?.matches("[data-copies]")) return;
  const isCopied = await copy(button.closest(".line").querySelector(".editor textarea").defaultValue);
  notify(isCopied ? say("Copied.") : say("The browser would not copy it."), !isCopied);
});

document.addEventListener("succeeded", async (event) => {
  const { target: form, detail: { question, seen } } = event;
  if (!question) return;
  event.preventDefault();
  if (!(await confirmed(question, form.querySelector("button").textContent.trim()))) return;
  form.elements.seen.value = seen;
  form.elements.ask.disabled = true;
  form.requestSubmit();
  form.elements.ask.disabled = false;
});
