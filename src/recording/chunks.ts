import { MAX_BODY_BYTES } from '../core/limits.js';

/** Smaller bodies are not worth reusing, and a larger one is not worth holding. */
const REUSED = { from: 2 ** 16, to: 2 ** 24, spares: 3 };
const reusable = new WeakSet<ArrayBufferLike>();
let spares: ArrayBufferLike[] = [];

/** A loop's requests are each a little larger than the last, so one allocation with room to grow serves many. */
function allocate(length: number): Buffer {
  if (length < REUSED.from || length > REUSED.to) return Buffer.allocUnsafe(length);
  const spare = spares.find(({ byteLength }) => byteLength >= length && byteLength < 2 * length);
  spares = spares.filter((one) => one !== spare);
  const memory = spare ?? Buffer.allocUnsafeSlow(Math.ceil(1.5 * length)).buffer;
  reusable.add(memory);
  return Buffer.from(memory, 0, length);
}

/** Gives back a joined body that nothing will read again. Left to the collector, such bodies pile up by the dozen. */
export function recycle({ buffer }: Buffer): void {
  if (reusable.delete(buffer)) spares = [buffer, ...spares].slice(0, REUSED.spares);
}

/** Gathers a body up to the size limit. Text stays text until `join`, to keep its encoding off the request's path. */
export class Chunks {
  #chunks: (Uint8Array | string)[] = [];
  #length = 0;

  add(chunk: Uint8Array | string): void {
    this.#length += chunk.length;
    if (this.#length > MAX_BODY_BYTES) this.#chunks = [];
    else this.#chunks.push(chunk);
  }

  /** Can be called once. Null for a body that was too large. */
  join(): Buffer | null {
    if (this.#length > MAX_BODY_BYTES) return null;
    const chunks = this.#chunks.splice(0).map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk));
    const joined = allocate(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
    let at = 0;
    for (const chunk of chunks) {
      joined.set(chunk, at);
      at += chunk.length;
    }
    return joined;
  }
}
