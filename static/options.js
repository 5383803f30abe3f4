// Which key gives which option, and which options a few typed letters mean.

export const CANNOT_TELL = "cannot tell";
const MOST_WITH_KEYS = 10;
const INITIALS = ["yes no", "no yes", "allow deny"];

// The item's options, each with its key if there are few enough, and then "cannot tell".
export function choicesOf(item) {
  const labels = item.options.map((option) => option.label);
  const areDigits = labels.every((label) => /^\d$/.test(label));
  const hasKeys = labels.length > 0 && (areDigits || labels.length < MOST_WITH_KEYS);
  const keyOf = (label, place) => {
    if (areDigits) return label;
    return INITIALS.includes(labels.join(" ")) ? label[0] : String(place + 1);
  };
  const choices = item.options.map((option, place) => ({ ...option, key: hasKeys ? keyOf(option.label, place) : "" }));
  if (item.cannot_tell && !labels.includes(CANNOT_TELL)) {
    const key = hasKeys && !areDigits ? "0" : "?";
    choices.push({ label: CANNOT_TELL, description: item.cannot_tell, key });
  }
  return { choices, hasKeys };
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => plain(text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")).match(/[\p{L}\p{N}]+/gu) ?? [];

// Lower is better, and -1 is no match.
function rank(choice, query) {
  const typed = wordsOf(query);
  const words = wordsOf(choice.label);
  const [joined, label] = [typed.join(""), words.join("")];
  const beginSomeOf = (among) => typed.every((part) => among.some((word) => word.startsWith(part)));
  if (plain(choice.label) === plain(query)) return 0;
  if (!joined) return choice.label.includes(query) ? 1 : -1;
  return [
    false,
    label === joined,
    label.startsWith(joined),
    beginSomeOf(words),
    words.map((word) => word[0]).join("").startsWith(joined),
    label.includes(joined),
    beginSomeOf([...words, ...wordsOf(choice.description)]),
  ].indexOf(true);
}

// The best first. Among equals the shorter wins, since more letters can still reach the longer.
export function matching(choices, query) {
  return choices
    .map((choice) => ({ choice, rank: choice.label === query ? -0.5 : rank(choice, query) }))
    .filter(({ rank }) => rank !== -1)
    .sort((one, other) => one.rank - other.rank || one.choice.label.length - other.choice.label.length)
    .map(({ choice }) => choice);
}
