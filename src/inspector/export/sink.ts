import type { Exchange } from '../../core/exchange.js';
import type { Source } from '../../sources/source.js';

export type SessionLabel = Pick<Source, 'title' | 'format' | 'simulated' | 'notices'>;

/** Takes a session's exchanges, already masked, and writes one format. */
export interface Sink {
  add(exchange: Exchange): void;
  finish(): void | Promise<void>;
}
