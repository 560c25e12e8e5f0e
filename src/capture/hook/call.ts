import { existsSync } from 'node:fs';
import { dialectOfPath } from '../../core/dialects/endpoints.js';
import { Chunks } from '../../recording/chunks.js';
import { recordingsDir } from '../../recording/folder.js';
import type { RawHeaders } from '../../recording/redact.js';
import type { WireExchange } from '../../recording/wire.js';
import { noteCallSite } from './call-site.js';
import { CALL_SITE_HEADER, PROCESS_HEADER, RECORDED_HEADER } from './handover.js';
import { formatCallSite, hookState, isAnnouncedProxy, quietly } from './handover.js';
import type * as Store from './store.js';

/** Long enough for an agent to send its next request first, so that we write while it waits. */
const WRITE_DELAY_MS = 10;

// Read now, since the host may change its environment or folder, or fake its timers.
const { WARMTRACE_LEASE: lease, WARMTRACE_TITLE: title, WARMTRACE_WORKSPACE } = process.env;
const dir = quietly(recordingsDir);
const workspace = WARMTRACE_WORKSPACE || quietly(() => process.cwd());
const { setTimeout } = globalThis;
const { now } = Date;
const processId = `${process.pid}-${now()}`;

/** Headers are read when the call is written, to keep that work off its path. */
type LateHeaders = () => RawHeaders;

const open = new Set<Call>();
const unwritten: Call[] = [];
let store: Store.Store | undefined;

/** One model call in flight, whichever client sends it. */
export class Call {
  readonly request = new Chunks();
  readonly #response = new Chunks();
  readonly #callSite = noteCallSite();
  readonly #fields: Omit<WireExchange, 'request' | 'response' | 'requestHeaders' | 'responseHeaders'>;
  readonly #requestHeaders: LateHeaders;
  #responseHeaders: LateHeaders = () => ({});
  /** A proxy of ours records it, unless its reply says otherwise. */
  #viaProxy = false;

  private constructor(method: string, url: string, headers: LateHeaders) {
    this.#fields = { method, url, startedAt: now(), status: null, firstByteAt: null, endedAt: null };
    this.#requestHeaders = headers;
  }

  /** Undefined for all other traffic. `addHeader` is absent where the headers have left already. */
  static start(
    method: string,
    url: string,
    headers: LateHeaders,
    addHeader?: (name: string, value: string) => void,
  ): Call | undefined {
    if ((method !== 'POST' && method !== 'PATCH') || !dialectOfPath(url)) return undefined;
    if (hookState.inProxy || (lease && !existsSync(lease))) return undefined;
    const call = new Call(method, url, headers);
    if (isAnnouncedProxy(url)) {
      if (!addHeader) return undefined;
      addHeader(CALL_SITE_HEADER, formatCallSite(quietly(call.#callSite)));
      addHeader(PROCESS_HEADER, processId);
      call.#viaProxy = true;
    }
    open.add(call);
    return call;
  }

  replyBegan(status: number, headers: LateHeaders): void {
    this.#fields.status = status;
    this.#responseHeaders = headers;
    this.#viaProxy &&= RECORDED_HEADER in headers();
  }

  /** Copies the chunk, which is the host's to change. */
  received(chunk: Uint8Array): void {
    this.#fields.firstByteAt ??= now();
    if (!this.#viaProxy) this.#response.add(Buffer.from(chunk));
  }

  /** Only the first ending counts. */
  end(cutOff?: 'client' | 'upstream', error?: NodeJS.ErrnoException): void {
    if (!open.delete(this) || this.#viaProxy) return;
    const unreached = cutOff === 'upstream' && this.#fields.status === null;
    // The code alone, since a message can quote the URL with its key.
    const reason = error?.code ?? 'connection lost';
    const problem = unreached ? `The upstream gave no reply (${reason}).` : undefined;
    Object.assign(this.#fields, { cutOff, problem, endedAt: now() });
    if (unwritten.push(this) === 1) setTimeout(() => quietly(writeEnded), WRITE_DELAY_MS).unref();
  }

  toWire(): WireExchange {
    return {
      ...this.#fields,
      callSite: quietly(this.#callSite),
      requestHeaders: this.#requestHeaders(),
      request: this.request.join(),
      responseHeaders: this.#responseHeaders(),
      response: this.#response.join(),
    };
  }
}

export function writeEnded(): void {
  for (const call of unwritten.splice(0)) {
    // Loaded late to keep start-up short, and synchronously because the process may be exiting.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    store ??= new (require('./store.js') as typeof Store).Store(dir, { title, workspace });
    store.add(call.toWire());
  }
}

export function flushAtExit(): void {
  for (const call of open) call.end('client');
  writeEnded();
  store?.close();
}
