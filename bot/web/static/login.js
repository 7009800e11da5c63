// The link's secret follows the #, which a browser never sends by itself.
//
// It stays in the address until it is spent, so that the page can be reloaded or passed to another browser.

function takeSecret() {
  const secret = location.hash.slice(1);
  const form = document.getElementById("login");
  form.elements.token.value = secret;
  form.hidden = !secret;
  document.getElementById("no-link").hidden = Boolean(secret);
  form.querySelector("button").focus();
}

takeSecret();
addEventListener("hashchange", takeSecret);
