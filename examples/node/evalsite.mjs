// One purpose: it keeps the served policy, asks your model under it, and reports what was done.

import { randomUUID } from "node:crypto";
import { readFile, rename, writeFile } from "node:fs/promises";

import { canApply, guard, inForce, route, select } from "./policy.mjs";

const MAX_QUEUED_LINES = 10_000;
const BATCH_LINES = 100;
const TIMEOUT_MS = 2000;

export class Purpose {
  // `ask(definition, input, signal)` calls your model and resolves to a reply, as policy.mjs describes it.
  // `model` is what it answers as, which tells whether a promoted challenger can be used yet.
  // `copy` is a file that keeps the last served policy across restarts.
  constructor({ url, token, name, ask, model, copy, budgetMs = 2000 }) {
    Object.assign(this, { url, token, name, ask, model, copy, budgetMs });
    // Until it is known, Evalsite may be enforcing: a guard then applies its fallback.
    this.policy = { mode: "ENFORCE" };
    this.isKnown = false;
    this.lines = [];
    this.dropped = 0;
  }

  // Resolves to "allow", "deny" or "escalate". It calls `run` only on "allow".
  async guard(input, run, fields) {
    const { action, id } = await this.#decide(input, fields, guard);
    this.#receipt(id, { execution: action === "allow" ? "executed" : "blocked" });
    if (action === "allow") await run();
    return action;
  }

  async choose(input, original, { among, ...fields } = {}) {
    const { choice, id } = await this.#decide(input, fields, route, original, among);
    this.#receipt(id, { execution: "executed", done: choice });
    return choice;
  }

  async select(input, candidates, fields) {
    const { kept, id } = await this.#decide(input, fields, select, candidates);
    this.#receipt(id, { execution: "executed", done: kept });
    return kept;
  }

  // Call it before the first decision, and then every ten seconds. After a failure the last policy stands.
  async refresh() {
    try {
      if (!this.isKnown && this.copy) this.#adopt(JSON.parse(await readFile(this.copy, "utf8")));
    } catch {
      // There is no copy before the first answer.
    }
    try {
      const response = await this.#request(`purposes/${encodeURIComponent(this.name)}/policy`);
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      if (this.#adopt(await response.json()) && this.copy) {
        const draft = `${this.copy}.${randomUUID()}`;
        await writeFile(draft, JSON.stringify(this.policy));
        await rename(draft, this.copy);
      }
    } catch (error) {
      console.warn(`Could not refresh the policy of ${this.name}: ${error.message}`);
    }
  }

  // Call it every second or so, and before exit. What is not acknowledged is sent again under the same ids.
  async flush() {
    if (this.dropped && this.lines.length < MAX_QUEUED_LINES) {
      this.#queue({ type: "dropped", count: this.dropped });
      this.dropped = 0;
    }
    while (this.lines.length) {
      const batch = this.lines.splice(0, BATCH_LINES);
      try {
        const response = await this.#request("records", { method: "POST", body: batch.join("\n") });
        if (response.status === 413) this.dropped += batch.length;
        else if (!response.ok) throw new Error(`HTTP ${response.status}`);
        else for (const { reason } of (await response.json()).rejected) console.warn(`Evalsite rejected a line: ${reason}`);
      } catch (error) {
        console.warn(`Evalsite did not take the records of ${this.name}: ${error.message}`);
        this.lines.unshift(...batch);
        return;
      }
    }
  }

  // Only a person lowers ENFORCE.
  #adopt(served) {
    if (!["OFF", "SHADOW", "ENFORCE"].includes(served.mode)) throw new Error("That is no policy.");
    if (served.is_default_mode && this.isKnown && this.policy.mode === "ENFORCE") return false;
    [this.policy, this.isKnown] = [served, true];
    return true;
  }

  // `fields` go into the record: `run_id`, `scenario`, or your own, such as `trace_id`.
  async #decide(input, fields, apply, ...today) {
    const policy = inForce(this.policy, this.model);
    if (policy.mode === "OFF") return apply(policy, { failure: "DISABLED" }, ...today);
    const [id, at, started] = [newId(), new Date(), performance.now()];
    const judged = whatIsJudged(policy, input);
    const reply = judged === undefined ? { failure: "INVALID_INPUT" } : await this.#reply(policy, judged);
    const result = apply(policy, reply, ...today);
    const time = { at, elapsed_ms: performance.now() - started, budget_ms: this.budgetMs };
    this.#queue({ ...fields, ...result.record, ...time, id, input: judged });
    return { ...result, id };
  }

  async #reply(policy, input) {
    if (!canApply(policy)) return { failure: "NO_POLICY" };
    const budget = new AbortController();
    const timer = setTimeout(() => budget.abort(), this.budgetMs);
    const late = new Promise((resolve) => (budget.signal.onabort = () => resolve({ failure: "TIMEOUT" })));
    try {
      return (await Promise.race([late, this.ask(policy.definition, input, budget.signal)])) ?? {};
    } catch {
      return { failure: "BACKEND_ERROR" };
    } finally {
      clearTimeout(timer);
    }
  }

  #receipt(decisionId, fields) {
    if (decisionId) this.#queue({ type: "receipt", decision_id: decisionId, ...fields });
  }

  #queue(line) {
    if (this.lines.length >= MAX_QUEUED_LINES) this.dropped += 1;
    else this.lines.push(JSON.stringify({ id: newId(), ...line, purpose: this.name }));
  }

  #request(path, options) {
    const headers = { Authorization: `Bearer ${this.token}` };
    return fetch(`${this.url}/api/v1/${path}`, { ...options, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  }
}

// A definition may name the fields that are sent. Undefined if the input has none of them.
function whatIsJudged(policy, input) {
  const names = policy.definition?.input;
  if (!names) return input;
  const present = names.filter((name) => Object.hasOwn(input ?? {}, name));
  return present.length ? Object.fromEntries(present.map((name) => [name, input[name]])) : undefined;
}

// Ids that rise with time are quicker to store in a large purpose than random ones.
function newId() {
  return `${Date.now().toString(16)}-${randomUUID()}`;
}
