// Small behaviours that any page can ask for with an attribute.

// <form data-submit-on-change>: filters apply as soon as they change.
document.addEventListener("change", (event) => {
  event.target.closest("form[data-submit-on-change]")?.requestSubmit();
});

// <form data-confirm="question">
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The server carries out a form only once. Holding back a double click also keeps its first answer in view.
const DOUBLE_CLICK_MS = 1000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (event.timeStamp - (sentAt.get(form) ?? -Infinity) < DOUBLE_CLICK_MS) event.preventDefault();
  sentAt.set(form, event.timeStamp);
});

// A background request that fails says so, and dims what it should have replaced. A read is tried again.
const RETRY_MS = 2000;
const failures = new Map();

function showFailures() {
  for (const source of failures.keys()) if (!source.isConnected) failures.delete(source);
  const notice = document.getElementById("request-failed");
  notice.hidden = !failures.size;
  notice.textContent = [...failures.values()].at(-1)?.message ?? "";
}

function whyItFailed({ status, responseText }) {
  if (!status) return "Evalsite could not be reached.";
  const page = new DOMParser().parseFromString(responseText, "text/html");
  return page.querySelector("main [role=alert] li")?.textContent ?? `Evalsite answered with the error ${status}.`;
}

function noteFailure({ detail: { requestConfig, target, xhr } }) {
  const { elt: source, verb, path } = requestConfig;
  const willRetry = verb === "get" && (!xhr.status || xhr.status >= 500);
  const again = () => source.isConnected && htmx.ajax(verb, path, { source });
  clearTimeout(failures.get(source)?.retry);
  failures.set(source, {
    message: whyItFailed(xhr) + (willRetry ? " What is dimmed is out of date, and is being asked for again." : ""),
    retry: willRetry && setTimeout(again, RETRY_MS),
  });
  if (verb === "get" || target !== source) target.classList.add("out-of-date");
  showFailures();
}

document.addEventListener("htmx:sendError", noteFailure);
document.addEventListener("htmx:responseError", noteFailure);
document.addEventListener("htmx:beforeSwap", ({ detail: { requestConfig, target, isError } }) => {
  if (isError) return;
  clearTimeout(failures.get(requestConfig.elt)?.retry);
  failures.delete(requestConfig.elt);
  target.classList.remove("out-of-date");
  showFailures();
});
