// A served policy and a model's reply → what the application does, and the record that says so.
// It covers a policy on your own questions. A built-in area builds its requests in the Python client.
//
// A reply is { model, answers } or { failure: "TIMEOUT" }. `answers` holds, by question,
// { probability } for P(yes), { pick, score } with an optional score, or { refused: true }.

export function guard(policy, reply) {
  const items = itemsOf(policy, reply).filter((item) => item.isYesNo);
  const ruling = jointRuling(items);
  const answered = { status: ruling ? "DECIDED" : "INCONCLUSIVE", reason: (ruling ?? "abstained").toUpperCase() };
  const record = { kind: "guard", recommendation: ruling, ...recordOf(policy, reply, items, answered) };
  const isDecided = record.status === "DECIDED";
  const part = { key: "", label: ruling, probability: record.probability, state: isDecided ? "decided" : "undecided" };
  record.parts = items.length ? [part] : [];
  const fallback = policy.fallback ?? policy.definition?.fallback ?? "deny";
  // "escalate" means that the action waits for a person.
  const action = policy.mode !== "ENFORCE" ? "allow" : isDecided ? ruling : fallback;
  return { action, record };
}

export function route(policy, reply, original, among) {
  const items = itemsOf(policy, reply).filter((item) => item.key === policy.kind);
  const record = { kind: "choice", baseline: original, ...choicesOf(policy, reply, items, () => "") };
  const isUsable = isApplied(record) && (!among || among.includes(record.recommendation));
  return { choice: isUsable ? record.recommendation : original, record };
}

export function select(policy, reply, candidates) {
  const items = itemsOf(policy, reply).filter((item) => item.isYesNo);
  const baseline = items.length ? Object.fromEntries(items.map((item) => [item.key, item.allow])) : null;
  const record = { kind: "selection", baseline, ...choicesOf(policy, reply, items, (item) => item.key) };
  const unwanted = isApplied(record) ? items.filter((item) => item.label !== item.allow) : [];
  return { kept: candidates.filter((name) => !unwanted.some((item) => item.key === name)), record };
}

// After a promotion, an application that does not reach the new model yet enforces what was signed before.
export function inForce(policy, model) {
  // While a limit is broken, the model is still asked and nothing that it says is acted on.
  if (policy.suspended) return { ...inForce(policy.suspended, model), version: "(fallback)", isHalted: true };
  const { previous, served_model: promoted } = policy;
  return previous && promoted !== model && promoted !== previous.served_model ? previous : policy;
}

export function canApply(policy) {
  return Boolean(policy.definition) && (policy.definition.area ?? "custom") === "custom";
}

function isApplied(record) {
  return record.mode === "ENFORCE" && record.status === "DECIDED";
}

// One item a question, with the label that its answer comes to under the thresholds.
function itemsOf(policy, reply) {
  if (!canApply(policy)) return [];
  const { questions, allow_when: allowWhen = "yes", hand_off: handOff = ["none"] } = policy.definition;
  const hasFailed = failureOf(policy, reply);
  return Object.entries(questions).map(([key, question]) => {
    const answer = hasFailed || reply.answers[key].refused ? {} : reply.answers[key];
    const item = {
      key,
      isYesNo: question.type === "noul",
      allow: typeof allowWhen === "string" ? allowWhen : (allowWhen[key] ?? "yes"),
      cuts: key === policy.kind ? (policy.thresholds_by_class ?? policy.thresholds ?? {}) : {},
      probability: question.type === "noul" ? rounded(answer.probability) : null,
      pick: answer.pick ?? null,
      score: rounded(answer.score),
    };
    const label = labelOf(item);
    return { ...item, label, handsOff: !item.isYesNo && (handOff.includes(label) || isHeldBack(item, label)) };
  });
}

// Null where the answer is not sure enough.
function labelOf(item) {
  const { isYesNo, cuts, probability, pick, score } = item;
  if (probability !== null) return yesOrNo(probability, cuts.high == null ? { low: 0.5, high: 0.5 } : cuts);
  if (score === null) return lacksScore(item) ? null : pick;
  if (cuts.minimum != null) return score >= cuts.minimum ? pick : null;
  if (cuts.high == null || !isYesNo) return pick;
  // A band can hold a picked yes or no back, but never turns it round.
  return yesOrNo(pick === "yes" ? score : rounded(1 - score), cuts) === pick ? pick : null;
}

// A class may need a higher score than the others. Null means that it always goes to a person.
function isHeldBack({ cuts, score }, label) {
  const [name, least] = cuts.by_class?.find(([each]) => each === label) ?? [];
  return name !== undefined && (least === null || score === null || score < least);
}

function yesOrNo(probability, { low, high }) {
  if (probability >= high) return "yes";
  return probability < low ? "no" : null;
}

// One question against is a denial; an approval takes all of them.
function jointRuling(items) {
  if (items.some((item) => item.label !== null && item.label !== item.allow)) return "deny";
  return items.length && items.every((item) => item.label !== null) ? "allow" : null;
}

// A choice or a selection is followed whole or not at all.
function choicesOf(policy, reply, items, keyOf) {
  const labelled = items.filter((item) => item.label !== null);
  let answered = { status: "DECIDED", reason: "DECIDED" };
  if (items.some((item) => item.handsOff)) answered = { status: "INCONCLUSIVE", reason: "HAND_OFF" };
  if (labelled.length < items.length) answered = { status: "INCONCLUSIVE", reason: "ABSTAINED" };
  const record = recordOf(policy, reply, items, answered);
  const stateOf = (item) => {
    if (record.status === "DECIDED") return "decided";
    return record.reason === "HAND_OFF" && item.handsOff ? "hand_off" : "undecided";
  };
  const labels = labelled.length ? Object.fromEntries(labelled.map((item) => [item.key, item.label])) : null;
  const parts = items.map((item) => ({
    key: keyOf(item),
    label: item.label,
    probability: item.probability ?? item.score,
    state: stateOf(item),
  }));
  return { ...record, recommendation: items.length === 1 ? items[0].label : labels, parts };
}

function recordOf(policy, reply, items, answered) {
  const failure = failureOf(policy, reply) ?? (items.length ? null : "UNSUITABLE_DEFINITION");
  const doubt = doubtOf(policy, reply);
  let outcome = answered;
  if (outcome.status === "INCONCLUSIVE" && items.some(lacksScore)) outcome = { ...outcome, reason: "NO_SCORE" };
  if (doubt) outcome = { status: "INCONCLUSIVE", reason: doubt };
  if (failure) outcome = { status: "ERROR", reason: failure };
  const probability = items.length === 1 ? (items[0].probability ?? items[0].score) : null;
  return { version: policy.version ?? "unknown", mode: policy.mode, model: reply.model, probability, ...outcome };
}

function failureOf(policy, reply) {
  if (!canApply(policy)) return "NO_POLICY";
  if (reply.failure) return reply.failure;
  const questions = Object.entries(policy.definition.questions);
  return questions.every(([key, question]) => fits(question, reply.answers?.[key])) ? null : "INVALID_REPLY";
}

// Answers are never repaired.
function fits(question, answer) {
  const isProbability = (value) => typeof value === "number" && value >= 0 && value <= 1;
  if (!answer || answer.refused) return Boolean(answer);
  if (question.type === "noul" && answer.pick == null) return isProbability(answer.probability);
  // The keys of a score question's list are its levels, "0" upwards.
  const options = question.type === "noul" ? ["yes", "no"] : Object.keys(question.criteria);
  return options.includes(answer.pick) && (answer.score == null || isProbability(answer.score));
}

// Why the policy's evidence does not cover these answers.
function doubtOf(policy, reply) {
  if (policy.isHalted) return "LIMIT_BROKEN";
  if (policy.served_model != null && (reply.model ?? "") !== policy.served_model) return "OTHER_MODEL";
  return null;
}

function lacksScore({ isYesNo, cuts, probability, pick, score }) {
  return (cuts.minimum || (cuts.high && isYesNo)) && pick !== null && score === null && probability === null;
}

// To nine decimals, since models emit 0.47000000000000003 for 0.47. An exact half goes to the even digit.
function rounded(value) {
  if (value == null) return null;
  const isHalf = (value * 1024) % 2 === 1;
  return isHalf ? (2 * Math.round(value * 5e8)) / 1e9 : Number(value.toFixed(9));
}
