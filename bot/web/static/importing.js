// Imports many files, a few in each request, so that no request is larger than one file may be.

import { element, notify, refresh, say, say_count } from "./page.js";

const byId = (id) => document.getElementById(id);
const isImport = (form) => form?.getAttribute?.("id") === "import";
let run = null;

function offer(form) {
  const { files } = form.elements.file;
  const most = JSON.parse(form.dataset.most).files;
  if (!files.length) return;
  form.elements.file.setCustomValidity(files.length > most ? say("Choose at most {most} files at a time.", { most }) : "");
  byId("chosen").textContent = files.length > 1 ? say_count("{count:,} file", "{count:,} files", files.length) : files[0].name;
  byId("import-id").hidden = files.length > 1;
  byId("import-choices").hidden = false;
  byId("start-import").focus();
  form.reportValidity();
}

function fail(file, why) {
  const row = element("li", "outcome", element("p", "banner bad", element("b", "", file.name), " ", why));
  row.dataset.outcome = "failed";
  add([row]);
}

// Failures come first, where they are seen.
function add(rows) {
  for (const row of rows) {
    const others = row.dataset.outcome === "failed" ? run.list.querySelector(":scope > :not([data-outcome=failed])") : null;
    run.list.insertBefore(row, others);
  }
  showProgress(run.list.children.length);
}

function showProgress(done) {
  run.done = done;
  run.heading.textContent = say("{done:,} of {total:,} files are done", { done, total: run.total });
}

function begin(form) {
  const most = JSON.parse(form.dataset.most);
  const files = [...form.elements.file.files];
  const [heading, list] = [element("h2", ""), element("ul", "list")];
  run = { heading, list, total: files.length, batches: [], card: element("section", "card stack", heading, list) };
  byId("imported").replaceChildren(run.card);
  showProgress(0);
  let room = 0;
  for (const file of files) {
    if (file.size > most.bytes) {
      fail(file, say("That is over the limit of {most} MiB.", { most: most.bytes / 2 ** 20 }));
      continue;
    }
    if (file.size >= room || run.batches.at(-1).length === most.sent) {
      run.batches.push([]);
      room = most.bytes;
    }
    run.batches.at(-1).push(file);
    room -= file.size;
  }
}

async function end(form) {
  const { card, heading, list } = run;
  const count = (outcome) => list.querySelectorAll(`[data-outcome=${outcome}]`).length;
  const sentences = {
    tried: say("This is a dry run, so nothing was changed."),
    new: say_count("{count:,} character is new.", "{count:,} characters are new.", count("new")),
    changed: say_count("{count:,} file changed a character.", "{count:,} files changed a character.", count("changed")),
    same: say_count("{count:,} was already here.", "{count:,} were already here.", count("same")),
    failed: say_count("{count:,} file failed.", "{count:,} files failed.", count("failed")),
  };
  heading.textContent = Object.keys(sentences).filter(count).map((each) => sentences[each]).join(" ");
  run = null;
  form.querySelector(".failure")?.remove();
  if (count("tried")) return;
  delete form.dataset.unsaved;
  await refresh().catch(() => notify(say("The bot cannot be reached. Reload the page."), true));
  byId("imported").replaceChildren(card);
}

function goOn(form) {
  run.batches.shift();
  // The form is still busy while it tells how a request ended.
  setTimeout(() => (run.batches.length ? form.requestSubmit(byId("start-import")) : end(form)));
}

function during(kind, handle) {
  document.addEventListener(kind, (event) => run && isImport(event.target) && handle(event, event.target), true);
}

document.addEventListener("input", ({ target }) => isImport(target.form) && target.name === "file" && offer(target.form));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (run || !isImport(form) || form.elements.file.files.length < 2) return;
  begin(form);
  if (run.batches.length) return;
  event.preventDefault();
  event.stopPropagation();
  end(form);
}, true);

during("formdata", ({ formData }) => {
  for (const name of ["file", "id"]) formData.delete(name);
  for (const file of run.batches[0]) formData.append("file", file);
  formData.set("several", "yes");
});

during("news", ({ detail }) => "finished" in detail && showProgress(run.done + 1));

during("succeeded", (event, form) => {
  event.preventDefault();
  add(new DOMParser().parseFromString(event.detail.html, "text/html").querySelectorAll("li.outcome"));
  goOn(form);
});

during("failed", ({ detail }, form) => {
  for (const file of run.batches[0]) fail(file, detail.error);
  goOn(form);
});

addEventListener("beforeunload", (event) => run && event.preventDefault());
