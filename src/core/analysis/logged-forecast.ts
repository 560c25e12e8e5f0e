import type { Link, PrefixCache } from '../cache/prefix-cache.js';
import type { CacheRules } from '../cache/rules.js';
import type { Usage } from '../exchange.js';
import type { Change } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { Forecast, Measured, Timing } from './forecast.js';

/** Without both bodies, all that the parent cached is taken to be resent. */
export function linkToLogged(parent: AnalysedTurn, position: number): Link {
  const top = parent.footprint.points.at(-1)?.position ?? position;
  return { turn: parent.index, position: top, shift: position - top, tokens: parent.tokens };
}

/** A log without bodies has no blocks, so a prompt is two positions: its long-lived part and its end. */
const [LONG_LIVED, END] = [1, 2];

/** For a request known only by its counters. `changes` are those that its log speaks of. */
export function forecastLogged(
  rules: CacheRules,
  parent: AnalysedTurn | null,
  changes: Change[],
  { startedAt, availableAt }: Timing,
  cache: PrefixCache,
): Forecast {
  const unbrokenLink = parent && linkToLogged(parent, END);
  const links = unbrokenLink && changes.length === 0 ? [unbrokenLink] : [];
  const inherited = parent?.footprint.points.at(-1)?.ttlMs;
  const end = {
    position: END,
    reach: 0,
    tokens: parent?.tokens ?? 0,
    ttlMs: parent?.footprint.rules === rules && inherited ? inherited : rules.ttlMs,
  };
  const footprint = { rules, startedAt, availableAt, tokens: end.tokens + 1, output: 0, points: [end], links };

  function settle(usage: Usage | null, tokens = parent?.tokens ?? 0): Measured {
    const cached =
      usage?.write == null || (rules.writes !== 'markers' && usage.write === 0) ? tokens : usage.read + usage.write;
    const [short, long] = usage?.writes?.toSorted((a, b) => a.ttlMs! - b.ttlMs!) ?? [];
    const points = [{ position: END, reach: 0, tokens: cached, ttlMs: short?.ttlMs ?? end.ttlMs }];
    if (long) points.unshift({ position: LONG_LIVED, reach: 0, tokens: usage!.read + long.tokens, ttlMs: long.ttlMs! });
    const settled = { rules, startedAt, availableAt, tokens, output: usage?.output ?? 0, points, links };
    return { footprint: settled, unbrokenLink, changes, layers: [{ layer: 4, tokens }], shape: null };
  }
  return { footprint, hit: cache.lookUp(footprint), settle };
}
