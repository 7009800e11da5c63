// Opens and closes the hidden form with which an article is edited in place.

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-edits]")) return;
  const editor = target.closest("article").querySelector(".editor");
  editor.hidden = false;
  editor.elements.text.style.height = `${editor.elements.text.scrollHeight + 2}px`;
  editor.elements.text.focus();
});

document.addEventListener("reset", ({ target }) => {
  if (!target.matches(".editor")) return;
  target.hidden = true;
  delete target.dataset.unsaved;
  target.closest("article").querySelector("[data-edits]").focus();
});

document.addEventListener("keydown", (event) => {
  const editor = event.target.closest(".editor");
  if (!editor || event.isComposing) return;
  if (event.key === "Escape") editor.reset();
  else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) editor.requestSubmit();
  else return;
  event.preventDefault();
  event.stopImmediatePropagation();
});
