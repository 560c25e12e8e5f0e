import { Body } from '../../../core/bytes/body.js';
import { DeltaEncoder } from '../../../core/bytes/delta.js';

/** Gives each request of a session as what it adds to an earlier one, unless its source already has. */
export class Deltas {
  readonly #encoder = new DeltaEncoder<Body>();

  of(body: Body): Body {
    return body.base ? body : this.#encoder.encode(body.slice(), (base, pieces) => Body.derive(base, pieces));
  }
}
