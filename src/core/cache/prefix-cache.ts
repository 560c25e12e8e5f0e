import type { Usage, Write } from '../exchange.js';
import type { Breakpoint } from '../turn.js';
import type { CacheRules } from './rules.js';

/** A breakpoint finds entries from `reach` up to its own position. */
export interface Point extends Breakpoint {
  reach: number;
}

/** The prefix that a request shares with an earlier one. */
export interface Link {
  /** Place of the earlier request among those served. */
  turn: number;
  /** Blocks of the earlier prompt that are shared. */
  position: number;
  /** From a position there to the same place here. Not 0 only where a replay undoes a change. */
  shift: number;
  /** Tokens of this prompt that are shared, and those of them that are whole blocks. */
  tokens: number;
  blockTokens?: number;
}

/** All that the cache needs to know of a request. */
export interface Footprint {
  rules: CacheRules;
  /** NaN where times are unknown: then nothing expires. */
  startedAt: number;
  /** When others can read what it writes. */
  availableAt: number;
  tokens: number;
  output: number;
  /** Ascending. A provider that needs no markers has one, at the end. */
  points: readonly Point[];
  links: readonly Link[];
}

export interface Entry {
  readonly position: number;
  tokens: number;
  readonly ttlMs: number;
  readonly availableAt: number;
  expiresAt: number;
}

export interface Hit {
  tokens: number;
  entry: Entry | null;
}

/** Entries further back than this are out of any marker's reach. The oldest is kept as well. */
const INHERITED_ENTRIES = 12;
const MISS: Hit = { tokens: 0, entry: null };

/** The one cache model: it predicts reads, answers for the stand-in provider, and replays sessions. */
export class PrefixCache {
  /** For each request served, the entries along its prefix, shortest first. */
  readonly #entries: Entry[][] = [];

  entriesOf(turn: number): readonly Entry[] {
    return this.#entries[turn] ?? [];
  }

  /** The longest entry that a request can read. `timeless` ignores expiry and writes still under way. */
  lookUp({ rules, links, points, startedAt, tokens: size }: Footprint, timeless = false): Hit {
    let best = MISS;
    for (const link of links) {
      for (const entry of this.entriesOf(link.turn)) {
        if (!timeless && (startedAt > entry.expiresAt || startedAt < entry.availableAt)) continue;
        let tokens = Math.min(entry.tokens, size);
        if (rules.writes === 'prefix') {
          tokens = Math.min(tokens, link.tokens, rules.engine ? size - 1 : size);
          tokens -= tokens % rules.step;
        } else {
          const here = entry.position + link.shift;
          const within = entry.position <= link.position;
          if (!within || !points.some(({ reach, position }) => reach <= here && here <= position)) continue;
          if (link.shift !== 0) tokens = Math.min(tokens, link.tokens);
        }
        if (tokens > best.tokens && (rules.writes !== 'prefix' || tokens >= rules.minimumTokens))
          best = { tokens, entry };
      }
    }
    return points.length > 0 ? best : MISS;
  }

  /** The counters that a provider keeping these rules would report. */
  quote({ rules, points, tokens: prompt, output }: Footprint, { tokens: read }: Hit): Usage {
    if (rules.writes === 'prefix') return { prompt, read, write: null, output };
    const writes: Write[] = [];
    let covered = read;
    for (const { tokens, ttlMs } of points) {
      if (tokens < rules.minimumTokens || tokens <= covered) continue;
      if (writes.at(-1)?.ttlMs !== ttlMs) writes.push({ ttlMs, tokens: 0 });
      writes.at(-1)!.tokens += tokens - covered;
      covered = tokens;
    }
    return { prompt, read, write: covered - read, output, writes };
  }

  /** Renews what a request read, and writes the rest. */
  store(footprint: Footprint, hit: Hit): void {
    const { rules, points, startedAt, availableAt } = footprint;
    const entries = this.#inherited(footprint);
    if (hit.entry && rules.writes !== 'prefix') this.renew(hit.entry, startedAt);
    for (const { position, tokens, ttlMs } of points) {
      if (tokens < rules.minimumTokens && tokens > hit.tokens) continue;
      const place = entries.findIndex((entry) => entry.position === position);
      const existing = entries[place];
      if (existing && tokens <= hit.tokens && !(startedAt > existing.expiresAt)) this.renew(existing, startedAt);
      else {
        const ready = tokens <= hit.tokens ? -Infinity : availableAt;
        entries[existing ? place : entries.length] = {
          position,
          tokens,
          ttlMs,
          availableAt: ready,
          expiresAt: startedAt + ttlMs,
        };
      }
    }
    this.#entries.push(entries.length > 1 ? entries.sort((a, b) => a.position - b.position) : entries);
  }

  /** A read restarts an entry's own lifetime, from the start of the request. */
  renew(entry: Entry, at: number): void {
    if (at + entry.ttlMs > entry.expiresAt) entry.expiresAt = at + entry.ttlMs;
  }

  #inherited({ links }: Footprint): Entry[] {
    const entries: Entry[] = [];
    for (const link of links) {
      for (const entry of this.entriesOf(link.turn)) {
        if (entry.position > link.position) break;
        const place = links.length > 1 ? entries.findIndex(({ position }) => position === entry.position) : -1;
        if (place < 0) entries.push(entry);
        else if (entry.expiresAt > entries[place]!.expiresAt) entries[place] = entry;
      }
    }
    if (entries.length > INHERITED_ENTRIES) {
      entries.sort((a, b) => a.position - b.position).splice(3, entries.length - INHERITED_ENTRIES);
    }
    return entries;
  }
}
