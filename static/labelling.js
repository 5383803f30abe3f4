// The labelling screen. A label always goes to the item on show, and only the person's own action
// changes which item that is.

import { choicesOf, matching } from "./options.js";
import { Outbox } from "./outbox.js";

const screen = document.querySelector(".labelling");
const part = (name) => screen.querySelector(`[data-${name}]`);
const [find, note, list] = [part("find"), part("note"), part("options")];
// On a phone, focus would raise a keyboard over the options.
const hasKeyboard = matchMedia("(pointer: fine)").matches;

let current = null;
let loaded = [];
let problem = "";
// What was labelled here, oldest first, and how many steps back in it the person has gone.
const history = [];
let stepsBack = 0;
// What is drawn: the item, its choices, those that match the typed letters, and the one that Enter gives.
let view = { item: null, choices: [], hasKeys: true, listed: [], active: -1 };

const revisited = () => (stepsBack ? history[history.length - stepsBack] : undefined);

const outbox = new Outbox({
  name: `labels of ${screen.dataset.person} for ${location.pathname}${location.search}`,
  csrf: screen.dataset.csrf,
  onAnswer(answer, sent) {
    part("failure").hidden = true;
    [loaded, problem] = [answer.items, answer.problem];
    part("progress").innerHTML = answer.progress;
    if (sent) part("result").innerHTML = answer.result;
    if (answer.refusal) showRefusal(sent, answer.refusal);
    show();
  },
  onFailure(status) {
    const count = outbox.waiting.length;
    const kept = count ? `${count} label${count > 1 ? "s are" : " is"} kept in this tab, and not saved yet. ` : "";
    const needsReload = status >= 400 && status < 500;
    part("failure").textContent = needsReload
      ? `Evalsite refused the request. ${kept}Reload this page, and sign in if it asks.`
      : `Evalsite is not answering. ${kept}Trying again…`;
    part("failure").hidden = false;
  },
});

function showRefusal(sent, reason) {
  const entry = history.findLast(({ item }) => item.id === sent.item);
  if (entry) entry.label = entry.labelBefore;
  const about = entry ? ` for “${entry.excerpt}”` : "";
  part("refusals").firstElementChild.append(element("li", `“${sent.label}”${about} was not saved. ${reason}`));
  part("refusals").hidden = false;
}

// Drawing

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function show() {
  current ??= loaded.find((item) => !outbox.has(item.id)) ?? null;
  const entry = revisited();
  const item = stepsBack ? entry?.item : current;
  const isIdle = !item && !stepsBack;
  part("desk").hidden = !item;
  part("no-history").hidden = !stepsBack || Boolean(entry);
  part("loading").hidden = !(isIdle && outbox.isBusy);
  part("finished").hidden = !isIdle || outbox.isBusy || Boolean(problem);
  part("problem").hidden = !problem;
  part("problem").textContent = problem;
  part("going-back").hidden = !entry;
  part("was").textContent = entry?.label ? `You labelled this “${entry.label}”. Choose another label.` : "Choose a label.";
  const last = history.at(-1)?.label;
  part("last").textContent = last ? `Your last label: ${last}` : "";
  if (!item) view = { ...view, item: null, choices: [], listed: [], active: -1 };
  else if (item !== view.item) draw(item);
}

function draw(item) {
  view = { item, ...choicesOf(item) };
  part("question").textContent = item.question;
  part("remark").textContent = item.remark;
  part("input").innerHTML = item.sections;
  // A conversation ends in what is to be judged.
  part("input").scrollTop = part("input").querySelector(".conversation") ? part("input").scrollHeight : 0;
  find.value = note.value = "";
  find.hidden = view.hasKeys && !item.takes_other;
  find.placeholder = view.hasKeys ? "Another label (press /)" : "A few letters, then Enter";
  part("undo-key").textContent = view.hasKeys ? "U" : "←";
  part("help").textContent = view.hasKeys
    ? "An option’s key labels the item. U goes back to the last one, and W lets you say why."
    : "Enter gives the marked option, and ↑ and ↓ move the mark. Initials work too. ← goes back to the last item.";
  listOptions();
  restFocus();
  part("desk").scrollIntoView({ block: "nearest" });
}

function listOptions() {
  const query = find.value.trim();
  view.listed = query ? matching(view.choices, query) : [...view.choices];
  const matches = view.listed.length;
  if (query && view.item.takes_other && !view.choices.some(({ label }) => label === query)) {
    view.listed.push({ label: query, description: "A new label. Mark it with ↓, or click it." });
  }
  list.replaceChildren(...view.listed.map(optionElement));
  list.classList.toggle("ranked", Boolean(query));
  list.hidden = !view.listed.length;
  list.scrollTop = 0;
  part("no-match").hidden = !query || matches > 0;
  // Enter must never store the first of the list, or a slip of the fingers, unasked.
  mark(query && matches ? 0 : -1);
}

function optionElement({ label, description, key }, place) {
  const option = element("div", "", { id: `option-${place}`, role: "option", title: description });
  option.dataset.place = place;
  if (key) option.append(element("kbd", key.toUpperCase()), " ");
  const name = element("b", "");
  for (const word of label.split(/(?<=_)/)) name.append(word, element("wbr", ""));
  option.append(name);
  if (description) option.append(" ", element("small", description));
  return option;
}

function mark(place) {
  view.active = place;
  for (const option of list.children) option.ariaSelected = String(option === list.children[place]);
  list.children[place]?.scrollIntoView({ block: "nearest" });
  for (const owner of [find, list]) {
    if (place < 0) owner.removeAttribute("aria-activedescendant");
    else owner.setAttribute("aria-activedescendant", `option-${place}`);
  }
}

function restFocus() {
  if (!view.hasKeys && hasKeyboard) find.focus({ preventScroll: true });
  else if ([find, note].includes(document.activeElement)) document.activeElement.blur();
}

// Acting

function give(choice) {
  const { item } = view;
  if (!item || !choice) return;
  const excerpt = part("input").textContent.replace(/\s+/g, " ").trim().slice(-60);
  const entry = revisited() ?? { item, excerpt };
  const sent = { item: item.id, label: choice.label, note: note.value };
  if (entry.label !== choice.label) {
    outbox.add(entry.label ? { ...sent, is_change: "" } : sent);
    [entry.labelBefore, entry.label] = [entry.label, choice.label];
  }
  if (!stepsBack) {
    history.push(entry);
    current = null;
  }
  view.item = null;
  goForward();
}

// One step past the oldest shows no item at all, so that the next key cannot label one by mistake.
function goBack() {
  stepsBack = Math.min(stepsBack + 1, history.length + 1);
  show();
}

function goForward() {
  stepsBack = 0;
  show();
}

screen.addEventListener("click", ({ target, detail }) => {
  const option = target.closest("[role=option]");
  // The second half of a double click would label the next item.
  if (option && detail < 2) give(view.listed[option.dataset.place]);
  else if (target.closest("[data-undo]")) goBack();
  else if (target.closest("[data-forward]")) goForward();
  else if (target.closest("[data-again]")) refresh();
  else if (target.closest("[data-dismiss]")) {
    part("refusals").firstElementChild.replaceChildren();
    part("refusals").hidden = true;
  }
});

find.addEventListener("input", listOptions);

// What a key does, or nothing where it is the browser's.
function actionOf({ key, target, ctrlKey, metaKey, altKey }) {
  const isTyping = target === note || (target === find && (find.value !== "" || view.hasKeys));
  if (ctrlKey || metaKey || altKey) return key === "z" && !altKey && !isTyping ? goBack : null;
  if (target === note) return ["Enter", "Escape"].includes(key) ? restFocus : null;
  if (target !== find && target.matches("input, textarea, select")) return null;
  if (key === "Escape") return isTyping ? clearSearch : goForward;
  if (key === "ArrowLeft" && !isTyping) return goBack;
  if (key === "Enter") return target.closest("a, button, summary") ? null : () => give(view.listed[view.active]);
  if (key.length > 1 || isTyping) return null;
  const choice = view.choices.find((each) => each.key === key.toLowerCase());
  if (choice) return () => give(choice);
  if (!view.hasKeys) return null;
  return { u: goBack, w: () => note.focus(), "/": () => find.focus() }[key.toLowerCase()];
}

function clearSearch() {
  find.value = "";
  if (view.item) listOptions();
  restFocus();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const { key, target } = event;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const action = actionOf(event);
  if (step && [find, list].includes(target)) {
    event.preventDefault();
    mark(Math.max(0, Math.min(view.active + step, view.listed.length - 1)));
  } else if (action) {
    event.preventDefault();
    // A key that is held down must not label what nobody has read.
    if (!event.repeat) action();
  } else if (!view.hasKeys && /^\S$/u.test(key) && !event.ctrlKey && !event.metaKey && !target.matches("input, textarea, select")) {
    find.focus();
  }
});

function refresh() {
  outbox.send();
  show();
}

addEventListener("beforeunload", (event) => {
  const mayGoAstray = (label) => "is_change" in label || !part("failure").hidden;
  if (outbox.waiting.some(mayGoAstray)) event.preventDefault();
});
addEventListener("pagehide", () => {
  const fields = { csrfmiddlewaretoken: screen.dataset.csrf };
  // Nothing will answer any more. A label that arrives twice is stored once.
  for (const sent of [...outbox.waiting, { release: "" }]) {
    navigator.sendBeacon(location.href, new URLSearchParams({ ...fields, ...sent }));
  }
});
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
refresh();
