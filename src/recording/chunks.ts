import { MAX_BODY_BYTES } from '../core/limits.js';

/** Gathers a body up to the size limit. Text stays text until `join`, to keep its encoding off the request's path. */
export class Chunks {
  #chunks: (Uint8Array | string)[] = [];
  #length = 0;

  add(chunk: Uint8Array | string): void {
    this.#length += chunk.length;
    if (this.#length > MAX_BODY_BYTES) this.#chunks = [];
    else this.#chunks.push(chunk);
  }

  /** Null for a body that was too large. */
  join(): Buffer | null {
    if (this.#length > MAX_BODY_BYTES) return null;
    return Buffer.concat(this.#chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)));
  }
}
