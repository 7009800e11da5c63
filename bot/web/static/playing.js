// Plays replies aloud, and shows drawings.

import { notify, say } from "./page.js";

const voice = new Audio();
// A reply that is heard again is not paid for again. Its words are the key, since a line may be edited.
const heard = new Map();

function addressOf({ type, data }) {
  return URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (each) => each.charCodeAt(0))], { type }));
}

function wordsOf(form) {
  return form.closest(".line").querySelector(".story").textContent;
}

function play(form) {
  for (const other of document.querySelectorAll("[data-listens] button")) other.ariaPressed = form.contains(other);
  voice.src = heard.get(wordsOf(form));
  voice.play().catch(() => notify(say("The browser would not play it. Press Listen again."), true));
}

voice.onpause = () => {
  for (const button of document.querySelectorAll("[data-listens] button")) button.ariaPressed = false;
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-listens] button");
  if (!button || !heard.has(wordsOf(button.form))) return;
  event.preventDefault();
  if (button.ariaPressed === "true") voice.pause();
  else play(button.form);
});

document.addEventListener("succeeded", ({ target, detail }) => {
  if ("writes" in target.dataset) {
    document.addEventListener("refreshed", () => document.querySelector("[data-listens=now] button")?.click(), { once: true });
  } else if ("listens" in target.dataset) {
    heard.set(wordsOf(target), addressOf(detail.file));
    play(target);
  } else if ("draws" in target.dataset) {
    const [picture, link] = ["img", "a"].map((tag) => target.querySelector(tag));
    picture.src = link.href = addressOf(detail.file);
    picture.hidden = link.hidden = false;
  }
});
