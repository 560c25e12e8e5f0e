import type { Footprint } from '../cache/prefix-cache.js';
import { createEngine } from '../engines/engine.js';
import type { GatewaySetting } from '../settings.js';

type Engine = ReturnType<typeof createEngine>;

/** Follows the traffic to each engine whose capacity is set, to tell an eviction from a mystery. */
export class EngineMemory {
  readonly #engines = new Map<GatewaySetting, { engine: Engine; placeOf: Map<number, number> }>();

  /** Serves a turn, and says whether the engine had to drop some of the prefix that it shares. */
  evicted(gateway: GatewaySetting | undefined, turn: number, { links, tokens, output, rules }: Footprint): boolean {
    if (!gateway?.capacityTokens || !rules.engine) return false;
    if (!this.#engines.has(gateway)) {
      const engine = createEngine(gateway.provider === 'vllm' ? 'vllm' : 'sglang', gateway.capacityTokens);
      this.#engines.set(gateway, { engine, placeOf: new Map() });
    }
    const { engine, placeOf } = this.#engines.get(gateway)!;
    const [link] = links.filter((one) => placeOf.has(one.turn)).sort((a, b) => b.tokens - a.tokens);
    const sharedTokens = Math.min(link?.tokens ?? 0, tokens);
    const read = engine.serve({
      base: link ? placeOf.get(link.turn)! : null,
      sharedTokens,
      promptTokens: tokens,
      outputTokens: output,
    });
    placeOf.set(turn, placeOf.size);
    return read < sharedTokens - rules.tolerance;
  }
}
