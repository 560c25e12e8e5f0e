import { parseObject } from '../dialects/events.js';
import { count } from '../dialects/shared.js';
import type { Exchange } from '../exchange.js';

interface Resource {
  name?: string;
  updateTime?: string;
  expireTime?: string;
  usageMetadata?: { totalTokenCount?: number };
}

export interface ExplicitCache {
  tokens: number | undefined;
  ttlMs: number;
  expiresAt: number;
}

/** Gemini's `cachedContents`. They are made and extended by calls that are no turns, and reads do not renew them. */
export class ExplicitCaches {
  readonly #byName = new Map<string, ExplicitCache>();

  /** False for an exchange of any other kind. */
  take({ url, method, response, startedAt }: Exchange): boolean {
    const match = /\/(cachedContents(?:\/[^/?]+)?)(?:\?|$)/.exec(url);
    if (!match) return false;
    const {
      name = match[1],
      updateTime,
      expireTime,
      usageMetadata,
    } = (parseObject(response.toString()) ?? {}) as Resource;
    // Counted from our own clock, which may not agree with the server's.
    const ttlMs = method === 'DELETE' ? 0 : Date.parse(expireTime ?? '') - Date.parse(updateTime ?? '');
    const tokens = count(usageMetadata?.totalTokenCount) ?? this.get(String(name))?.tokens;
    if (ttlMs >= 0 && method !== 'GET')
      this.#byName.set(idOf(String(name)), { tokens, ttlMs, expiresAt: startedAt + ttlMs });
    return true;
  }

  get(name: string | undefined): ExplicitCache | undefined {
    return name === undefined ? undefined : this.#byName.get(idOf(name));
  }
}

const idOf = (name: string): string => name.slice(name.lastIndexOf('/') + 1);
