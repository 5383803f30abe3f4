// The behaviour of parts/drop_zone.html.

const zoneOf = (element) => element.closest?.("[data-drop-zone]");
const say = (zone, text) => (zone.querySelector("[data-status]").textContent = text);

// The zones of a form that hold a file.
function filledZones(form) {
  const zones = [...form.querySelectorAll("[data-drop-zone]")];
  return zones.filter((zone) => zone.querySelector("input").files.length);
}

function showProgress(form, share) {
  for (const zone of filledZones(form)) {
    const bar = zone.querySelector("progress");
    bar.hidden = false;
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
    say(zone, share < 1 ? `Uploading: ${Math.floor(share * 100)}%` : "Reading the file…");
  }
}

function showFailure(form) {
  for (const zone of filledZones(form)) {
    zone.querySelector("progress").hidden = true;
    zone.querySelector("input").value = "";
    say(zone, "The server did not take the file. Reload the page and choose it again.");
  }
}

document.addEventListener("dragover", (event) => {
  // Everywhere, or a near miss would open the file in place of the page.
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  zoneOf(event.target)?.classList.add("over");
});

document.addEventListener("dragleave", (event) => zoneOf(event.target)?.classList.remove("over"));

document.addEventListener("drop", (event) => {
  const zone = zoneOf(event.target);
  zone?.classList.remove("over");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (!zone) return;
  const input = zone.querySelector("input");
  if (event.dataTransfer.files.length > 1 && !input.multiple) return say(zone, "Drop one file at a time.");
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

document.addEventListener("change", ({ target: input }) => {
  const zone = zoneOf(input);
  if (!zone) return;
  const files = [...input.files];
  const limit = Number(zone.dataset.maxBytes ?? Infinity);
  if (files.some((file) => file.size > limit)) {
    input.value = "";
    return say(zone, `The file is larger than the limit of ${limit / 2 ** 30} GiB. Divide it into smaller files.`);
  }
  say(zone, files.map((file) => file.name).join(", "));
  if (files.length && "submit" in zone.dataset) input.form.requestSubmit();
});

document.addEventListener("submit", ({ target: form }) => {
  showProgress(form, 1);
  // <form data-busy-on-submit>: its progress bar appears while the server works.
  if ("busyOnSubmit" in form.dataset) form.querySelector("progress").hidden = false;
});
document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  if (detail.total) showProgress(target, detail.loaded / detail.total);
});
document.addEventListener("htmx:sendError", (event) => showFailure(event.target));
document.addEventListener("htmx:responseError", (event) => showFailure(event.target));

// The back button can bring a page back as it was left.
window.addEventListener("pageshow", () => {
  for (const bar of document.querySelectorAll(":is([data-drop-zone], [data-busy-on-submit]) progress")) {
    bar.hidden = true;
  }
  for (const zone of document.querySelectorAll("[data-drop-zone]")) say(zone, "");
});
