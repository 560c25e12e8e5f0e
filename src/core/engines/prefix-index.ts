/** Finds the earlier sequence with which a new one has the longest prefix in common. */
export class PrefixIndex<Key extends string | number> {
  /** Each sequence's keys from the place where it left the earlier ones. */
  readonly #tails: Key[][] = [];
  /** By sequence, place and the key that follows there: the sequence that first went that way. */
  readonly #forks = new Map<string, number>();

  /** `base` is the first sequence that had the `shared` leading keys. Sequences count from 0. */
  add(keys: readonly Key[]): { base: number | null; shared: number } {
    let base: number | null = null;
    let shared = 0;
    while (shared < keys.length) {
      const fork: string = `${base} ${shared} ${keys[shared]}`;
      const next = this.#forks.get(fork);
      if (next === undefined) {
        this.#forks.set(fork, this.#tails.length);
        break;
      }
      base = next;
      for (const key of this.#tails[base]!) {
        if (key !== keys[shared]) break;
        shared++;
      }
    }
    this.#tails.push(keys.slice(shared));
    return { base, shared };
  }
}
