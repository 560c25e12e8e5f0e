import type { Footprint, Hit, Link } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import type { LayerSpan } from '../prompt.js';
import type { Change } from '../turn.js';
import type { Shape } from './analysed-turn.js';

/** A request set against the cache, before its reply is looked at. */
export interface Forecast {
  readonly footprint: Footprint;
  readonly hit: Hit;
  /** The same request by its reported counters. */
  settle(usage: Usage | null, reportedTokens: number | undefined): Measured;
}

export interface Measured {
  footprint: Footprint;
  unbrokenLink: Link | null;
  changes: Change[];
  layers: LayerSpan[];
  shape: Shape | null;
}

export type Timing = Pick<Footprint, 'startedAt' | 'availableAt'>;
