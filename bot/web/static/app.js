// What every page does.

import "./drafts.js";
import "./forms.js";
import { notify, remember, say } from "./page.js";

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  remember("theme", root.theme);
}

document.addEventListener("click", async ({ target }) => {
  const place = target.closest("a[data-chooses]");
  if (place) remember("place", new URL(place.href).searchParams.get("at"));
  const button = target.closest("button");
  if (!button) return;
  const { opens, themeSwitch, dialog, copy } = button.dataset;
  if (themeSwitch !== undefined) switchTheme();
  if (opens) button.ariaExpanded = button.ariaExpanded !== "true";
  if (dialog) document.getElementById(dialog).showModal();
  if (dialog === "") button.closest("dialog").close();
  if (copy) {
    const element = document.getElementById(copy);
    getSelection().selectAllChildren(element);
    // A page that is not on HTTPS has no clipboard, and the selection must do.
    await navigator.clipboard?.writeText(element.textContent).then(() => notify(say("Copied.")), () => {});
  }
});

remember("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
notify(sessionStorage.getItem("notice"));
sessionStorage.removeItem("notice");
