import { lastAtOrBefore } from '../bytes/body.js';

/** Turns estimated positions in a prompt into tokens, through the places where counters gave the true figure. */
export class Scale {
  readonly #estimates = [0];
  readonly #tokens = [0];

  /** `ratio` holds beyond the last known place. */
  constructor(readonly ratio: number) {}

  /** A figure that contradicts those given earlier is ignored, so give the surest first. */
  pin(estimate: number, tokens: number): this {
    const below = lastAtOrBefore(this.#estimates, estimate);
    const fits =
      this.#estimates[below]! < estimate &&
      this.#tokens[below]! <= tokens &&
      tokens <= (this.#tokens[below + 1] ?? Infinity);
    if (fits) {
      this.#estimates.splice(below + 1, 0, estimate);
      this.#tokens.splice(below + 1, 0, tokens);
    }
    return this;
  }

  at(estimate: number): number {
    const below = Math.max(0, lastAtOrBefore(this.#estimates, estimate));
    const [from, tokens] = [this.#estimates[below]!, this.#tokens[below]!];
    const to = this.#estimates[below + 1];
    const slope = to === undefined ? this.ratio : (this.#tokens[below + 1]! - tokens) / (to - from);
    return Math.round(tokens + (estimate - from) * slope);
  }
}
