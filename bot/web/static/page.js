// Changes to the page that is shown.

const NOTICE_MILLISECONDS = 5000;
const LANGUAGE = document.documentElement.lang;
// The server finds each sentence that a script says, and sends its translation with the page.
const WORDS = JSON.parse(document.body.dataset.words);

function filled(sentence, values) {
  return sentence.replace(/\{(\w+)[^{}]*\}/g, (_, name) => values[name]?.toLocaleString(LANGUAGE));
}

export function say(sentence, values = {}) {
  return filled(WORDS[sentence] ?? sentence, values);
}

export function say_count(one, many, count) {
  return filled(WORDS[one]?.[new Intl.PluralRules(LANGUAGE).select(count)] ?? many, { count });
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function remember(name, value) {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
}

export function notify(text, bad = false) {
  if (!text) return;
  const notice = element("p", bad ? "bad" : "", text);
  notice.onclick = () => notice.remove();
  document.getElementById("notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS * (bad ? 3 : 1));
}

export function confirmed(question, label) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

export function go(address, notice) {
  sessionStorage.setItem("notice", notice ?? "");
  location.assign(address);
}

export async function fetched(address) {
  return new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
}

// Notes what is at the top of a scrolled element. The function that it returns puts that back
// there, though the element may have been replaced or have gained or lost children.
export function holdPlace(scrolled) {
  const offsetOf = (child) => child.getBoundingClientRect().top - child.parentNode.getBoundingClientRect().top;
  const children = [...scrolled.querySelectorAll(":scope > [id]")].filter((each) => each.offsetHeight);
  const above = children.filter((each) => offsetOf(each) + each.offsetHeight <= 0);
  const marks = [...children.slice(above.length), ...above.reverse()].map((each) => [each.id, offsetOf(each)]);
  const { id, scrollTop } = scrolled;
  return () => {
    const now = document.getElementById(id);
    const [mark, offset] = marks.find(([each]) => document.getElementById(each)?.parentNode === now) ?? [];
    const top = mark ? now.scrollTop + offsetOf(document.getElementById(mark)) - offset : scrollTop;
    now?.scrollTo({ top, behavior: "instant" });
  };
}

// Shows the page afresh. Whoever hears "refreshing" may change the address that is asked for.
export async function refresh() {
  const detail = { address: location.href, finished: null };
  let finish;
  detail.finished = new Promise((resolve) => (finish = resolve));
  document.dispatchEvent(new CustomEvent("refreshing", { detail }));
  try {
    replaceMain(await fetched(detail.address));
  } finally {
    finish();
  }
}

// A form with an id stays as it is if it holds unsaved text.
function replaceMain(fresh) {
  const main = document.getElementById("main");
  const focused = document.activeElement;
  const position = [...main.querySelectorAll("button")].indexOf(focused);
  const places = [...main.querySelectorAll("[id]")].filter((each) => each.scrollTop).map(holdPlace);
  const kept = [...main.querySelectorAll("form[id]:is([data-unsaved], [data-stays])")];
  main.replaceChildren(...fresh.getElementById("main").childNodes);
  for (const form of kept) {
    const twin = document.getElementById(form.id);
    if (twin?.getAttribute("action") === form.getAttribute("action")) twin.replaceWith(form);
  }
  for (const putBack of places) putBack();
  const again = focused.isConnected ? focused : focused.id && document.getElementById(focused.id);
  (again || main.querySelectorAll("button")[position] || main).focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}
