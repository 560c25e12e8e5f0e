import type { Duplex } from 'node:stream';
import type { WireExchange } from '../../recording/wire.js';
import type { Upstream } from './upstream.js';

/** Who sent a request, as far as the proxy can see. */
export interface Caller {
  socket: Duplex;
  /** Told by the Node hook. */
  processId?: string;
}

/** Where one request goes. */
export interface Target {
  upstream: Upstream;
  path: string;
  /** Null while traffic is only forwarded. Must not throw. */
  record: ((exchange: WireExchange, caller: Caller) => void) | null;
}
