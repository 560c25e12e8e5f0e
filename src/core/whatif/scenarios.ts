import type { Scenario } from '../analysis/replay.js';
import type { Footprint } from '../cache/prefix-cache.js';

import { prewarmIntervalMs } from '../keep-warm/quote.js';
import type { Finding } from '../turn.js';
import { affordablePrewarms } from './break-even.js';
import { END, marked, SYSTEM } from './markers.js';
import type { Offer } from './models.js';

/** With no cache there is nothing to pre-warm, so those requests fall away. */
export const NO_CACHING: Scenario = {
  adjust: (footprint, { prewarm }) => ({ ...footprint, points: [], tokens: prewarm ? 0 : footprint.tokens }),
};

export const STAGGERED: Scenario = { fixes: (cause) => cause === 'fan-out' };

export function without(findings: readonly Finding[]): Scenario {
  const causes = new Set(findings.map(({ cause }) => cause));
  return { fixes: (cause) => causes.has(cause) };
}

function withTtl(footprint: Footprint, ttlMs: number): Footprint {
  return { ...footprint, points: footprint.points.map((point) => ({ ...point, ttlMs })) };
}

export type Tier = 'ttlMs' | 'longTtlMs';

export function onTier(tier: Tier): Scenario {
  return { adjust: (footprint) => withTtl(footprint, footprint.rules[tier] ?? footprint.rules.ttlMs) };
}

/** Every write is at the cheaper rate, and nothing ever expires. */
export const TIMELESS: Scenario = {
  adjust: (footprint) => ({ ...withTtl(footprint, footprint.rules.ttlMs), startedAt: NaN }),
};

/**
 * Pre-warms each thread until its next turn. The length of a gap is not known beforehand, so one that outlasts the
 * break-even is paid for and missed all the same. `onPrewarms` hears how many were sent in each gap.
 */
export function keptWarm(onPrewarms: (count: number) => void): Scenario {
  return {
    before({ parent, startedAt }, cache) {
      const entries = parent?.footprint.rules.longTtlMs ? cache.entriesOf(parent.index) : [];
      const top = entries.at(-1);
      if (!top || !parent?.rates) return 0;
      const interval = prewarmIntervalMs(top.ttlMs);
      const lastUse = top.expiresAt - top.ttlMs;
      const count = Math.min(Math.floor((startedAt - lastUse) / interval), affordablePrewarms(parent.rates, top.ttlMs));
      if (!(count > 0)) return 0;
      for (const entry of entries)
        if (entry.expiresAt >= lastUse + interval) cache.renew(entry, lastUse + count * interval);
      onPrewarms(count);
      return count * (top.tokens * parent.rates.read + Math.max(0, parent.tokens - top.tokens) * parent.rates.input);
    },
  };
}

/** The same prompts on one other model. Markers are kept where they mean the same, and placed afresh elsewhere. */
export function movedTo({ rules, price }: Offer): Scenario {
  return {
    fixes: (cause) => cause === 'model-changed',
    rates: ({ tokens }) => price(tokens),
    adjust(footprint, turn) {
      const { points, tokens } = footprint;

      const moved = { ...footprint, rules };
      if (rules.writes === footprint.rules.writes && rules.longTtlMs && rules.longTtlMs === footprint.rules.longTtlMs)
        return moved;
      if (turn.shape) return marked(moved, turn, rules.writes === 'prefix' ? [END] : [SYSTEM, END], 0);
      return { ...moved, points: points.slice(-1).map((point) => ({ ...point, tokens, ttlMs: rules.ttlMs })) };
    },
  };
}
