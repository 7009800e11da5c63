// Searches the gallery while one types, and shows more of it as one scrolls.

import { remember } from "./page.js";

const PAUSE_MILLISECONDS = 200;
const byId = (id) => document.getElementById(id);
const nearing = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && showMore(), { rootMargin: "600px" });
let latest = 0;
let timer;

// Gives the gallery at that address, or nothing if a later request has overtaken this one.
async function fetched(address) {
  const own = ++latest;
  const text = await fetch(address).then((answer) => answer.text(), () => "");
  if (own !== latest) return null;
  const found = new DOMParser().parseFromString(text, "text/html").getElementById("found");
  // The page itself says what went wrong.
  if (!found) location.assign(address);
  return found;
}

function watch() {
  nearing.disconnect();
  if (byId("further")) nearing.observe(byId("further"));
}

async function search() {
  nearing.disconnect();
  const address = `/characters?${new URLSearchParams(new FormData(byId("find")))}`;
  const found = await fetched(address);
  if (!found) return;
  byId("found").replaceWith(found);
  history.replaceState(null, "", address);
  watch();
}

async function showMore() {
  nearing.disconnect();
  const found = await fetched(byId("further").href);
  if (!found) return;
  byId("portraits").append(...found.querySelectorAll(".portrait"));
  byId("further")?.replaceWith(found.querySelector("#further") ?? "");
  watch();
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.id !== "find") return;
  if (target.name === "order") remember("order", target.value);
  clearTimeout(timer);
  timer = setTimeout(search, target.name === "order" ? 0 : PAUSE_MILLISECONDS);
});

document.addEventListener("refreshed", watch);
watch();
