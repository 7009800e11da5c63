// Choosing the part of a picture that the avatar shows.

function parts() {
  const form = document.querySelector("#framing form");
  const picture = form.querySelector("img");
  const side = (Math.min(picture.width, picture.height) * form.elements.size.value) / 100;
  return { form, picture, side, free: { across: picture.width - side, down: picture.height - side } };
}

function show() {
  const { form, side, free } = parts();
  const [left, top] = ["across", "down"].map((name) => `${(free[name] * form.elements[name].value) / 100}px`);
  Object.assign(form.querySelector(".ring").style, { left, top, width: `${side}px`, height: `${side}px` });
}

function follow({ target, buttons, offsetX, offsetY }) {
  if (!buttons || !target.matches("#framing img")) return;
  const { form, side, free } = parts();
  for (const [name, at] of Object.entries({ across: offsetX, down: offsetY })) {
    if (free[name]) form.elements[name].value = (100 * (at - side / 2)) / free[name];
  }
  show();
}

const shown = new ResizeObserver(show);

function watch() {
  shown.disconnect();
  shown.observe(document.querySelector("#framing img"));
}

document.addEventListener("pointerdown", follow);
document.addEventListener("pointermove", follow);
document.addEventListener("input", ({ target }) => target.closest("#framing") && show());
document.addEventListener("refreshed", watch);
watch();
