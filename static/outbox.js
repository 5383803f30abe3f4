// Labels on their way to the server. They go one at a time and in order, are sent again until they are
// answered, and outlast a reload.

const RETRY_MS = [500, 1000, 2000, 5000];
const PATIENCE_MS = 20_000;

export class Outbox {
  #isBusy = false;

  constructor({ name, csrf, onAnswer, onFailure }) {
    Object.assign(this, { name, csrf, onAnswer, onFailure });
    this.waiting = JSON.parse(sessionStorage.getItem(name) ?? "[]");
  }

  get isBusy() {
    return this.#isBusy;
  }

  has(item) {
    return this.waiting.some((label) => label.item === item);
  }

  add(label) {
    this.waiting.push(label);
    this.#keep();
    this.send();
  }

  // With no label waiting, it only asks what comes next.
  async send() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#isBusy) {
      const label = this.waiting[0];
      const answer = await this.#untilAnswered(label);
      if (label) this.waiting.shift();
      this.#keep();
      this.#isBusy = this.waiting.length > 0;
      this.onAnswer(answer, label);
    }
  }

  async #untilAnswered(label) {
    for (let tries = 0; ; tries++) {
      let status = 0;
      try {
        const response = await fetch(location.href, {
          method: "POST",
          headers: { "X-CSRFToken": this.csrf },
          body: new URLSearchParams(label ?? { next: "" }),
          signal: AbortSignal.timeout(PATIENCE_MS),
        });
        // A redirect leads to the sign-in page.
        status = response.redirected ? 401 : response.status;
        if (status === 200) return await response.json();
      } catch {
        status = 0;
      }
      this.onFailure(status);
      await new Promise((resume) => setTimeout(resume, RETRY_MS[tries] ?? RETRY_MS.at(-1)));
    }
  }

  #keep() {
    sessionStorage.setItem(this.name, JSON.stringify(this.waiting));
  }
}
