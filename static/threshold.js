// Keeps each slider and its number in step, and the two cuts of a band in order.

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

form?.addEventListener("submit", (event) => event.preventDefault());
