// The review queue. A label is sent in the background while the next item, already loaded, is shown.

const review = document.querySelector(".review");
const part = (name) => review.querySelector(`[data-${name}]`);
const body = (fields) => new URLSearchParams({ csrfmiddlewaretoken: review.dataset.csrf, ...fields });

let loaded = [];
// Labelled here, but not yet answered by the server.
const sending = new Set();
// One request at a time, so that an older answer cannot overtake a newer one.
let requests = Promise.resolve();

function send(address, fields = {}, id = null) {
  sending.add(id);
  requests = requests.then(async () => {
    const response = await fetch(address, { method: "POST", body: body(fields), keepalive: true });
    const answer = await response.json();
    sending.delete(id);
    loaded = answer.items;
    part("progress").innerHTML = answer.progress;
    if (answer.revealed) part("revealed").innerHTML = answer.revealed;
    show();
  });
  requests.catch(() => {
    part("failure").hidden = false;
    part("loading").hidden = part("item").hidden = true;
  });
}

function show() {
  const waiting = loaded.filter((item) => !sending.has(item.id));
  const shown = Number(part("id")?.dataset.id);
  // The item on show stays, even if another has moved ahead of it in the queue.
  if (!waiting.some((item) => item.id === shown)) part("item").innerHTML = waiting[0]?.html ?? "";
  part("loading").hidden = waiting.length > 0 || !sending.size;
  part("finished").hidden = waiting.length > 0 || sending.size > 0;
}

function label(form, value) {
  send(form.action, { label: value, note: form.elements.note.value }, Number(form.dataset.id));
  show();
  if (review.getBoundingClientRect().top < 0) review.scrollIntoView();
}

review.addEventListener("click", (event) => {
  const button = event.target.closest("[data-label]");
  // The second half of a double click would label the next item.
  if (button && event.detail < 2) label(button.form, button.value);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  // A key that is held down must not label what nobody has read.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input, textarea, select")) {
    if (!["Enter", "Escape"].includes(key) || !(key === "Escape" || part("item").contains(target))) return;
    event.preventDefault();
    target.blur();
    if (key === "Enter" && target.name === "other" && target.value.trim()) label(target.form, target.value);
    return;
  }
  const control = [...review.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key.toLowerCase());
  if (!control || part("item").hidden) return;
  event.preventDefault();
  control.focus({ preventScroll: control.matches("button") });
  control.click();
});

addEventListener("pagehide", () => navigator.sendBeacon(review.dataset.release, body()));
addEventListener("pageshow", () => send(review.dataset.next));
