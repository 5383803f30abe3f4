// Keeps each slider and its number in step, the two cuts of a band in order, and the buttons true to the boxes.

const form = document.getElementById("sliders");

function set(name, value) {
  form.elements[name].value = value;
  form.querySelector(`[data-for="${name}"]`).value = value;
}

form?.addEventListener("input", ({ target }) => {
  const name = target.dataset.for ?? target.name;
  if (target.dataset.for) form.elements[name].value = target.value;
  else if (name) form.querySelector(`[data-for="${name}"]`).value = target.value;

  const { low, high } = form.elements;
  if (high) {
    const isBand = document.getElementById("is-band").checked;
    document.getElementById("lower-cut").hidden = !isBand;
    if (!isBand || low.valueAsNumber > high.valueAsNumber) {
      if (name === "low") set("high", low.value);
      else set("low", high.value);
    }
  }
  if (form.checkValidity()) htmx.trigger(form, "moved");
});

// Why the figures, and so the buttons beneath them, are not for what the boxes hold.
function whyNotShown() {
  if (!form.checkValidity()) return "A threshold is a number from 0 to 1. Correct it to see its figures and to save it.";
  const limits = document.querySelectorAll("#limits [type=number]");
  if ([...limits].some((box) => box.value !== box.defaultValue)) return "You changed a limit. Press Certify before you save.";
  const shown = document.getElementById("shown").dataset;
  const boxes = [...form.querySelectorAll("[type=number]")];
  return boxes.some((box) => box.valueAsNumber !== Number(shown[box.name])) ? "" : null;
}

function holdButtons() {
  const why = whyNotShown();
  const notice = document.getElementById("not-shown");
  notice.hidden = !why;
  notice.textContent = why;
  document.getElementById("setting").setAttribute("aria-busy", why !== null);
  for (const button of document.querySelectorAll("#setting button")) button.disabled = why !== null;
  return why === null;
}

if (form) {
  document.addEventListener("input", holdButtons);
  // A browser may fill the boxes in again after Back.
  window.addEventListener("pageshow", () => holdButtons() || form.dispatchEvent(new Event("input")));
  document.getElementById("setting").addEventListener("htmx:afterSwap", () => holdButtons() && htmx.trigger(form, "settled"));
}

form?.addEventListener("submit", (event) => event.preventDefault());
