import type { IncomingHttpHeaders } from 'node:http';
import type { Writable } from 'node:stream';
import * as ws from 'ws';
import { Chunks } from '../../recording/chunks.js';
import { MAX_BODY_BYTES } from '../../core/limits.js';
import type { WireExchange } from '../../recording/wire.js';

type Side = 'client' | 'upstream';

interface Handshake {
  url: string;
  requestHeaders: IncomingHttpHeaders;
  responseHeaders: IncomingHttpHeaders;
}

interface OpenTurn {
  stream: string | undefined;
  request: Buffer;
  events: Chunks;
  startedAt: number;
  firstByteAt: number | null;
}

/** ws exports its frame parser, but its type definitions leave it out. */
const { Receiver, PerMessageDeflate } = ws as unknown as {
  Receiver: new (options: object) => Writable;
  PerMessageDeflate: new (options: object) => { params: object; cleanup(): void };
};

const CREATE = /"type"\s*:\s*"response\.create"/;
const LAST_EVENT = /"type"\s*:\s*"(response\.(completed|failed|incomplete)|error)"/;
const STREAM_ID = /"stream_id"\s*:\s*"([^"]*)"/;
const NEWLINE = Buffer.from('\n');

/** Listens to both directions of a Responses WebSocket, and hands over each turn as soon as its last event has come. */
export class WebSocketTurns {
  readonly #receivers: Record<Side, Writable>;
  readonly #inflaters: { cleanup(): void }[] = [];
  #open: OpenTurn[] = [];
  /** Inflating is asynchronous; one queue for both sides keeps a reply behind its request. */
  #queue: Promise<unknown> = Promise.resolve();
  #now = 0;
  #closed = false;

  constructor(
    readonly handshake: Handshake,
    readonly onTurn: (exchange: WireExchange) => void,
  ) {
    this.#receivers = {
      client: this.#receiver(true).on('message', (message: Buffer) => this.#request(message)),
      upstream: this.#receiver(false).on('message', (message: Buffer) => this.#event(message)),
    };
  }

  hear(side: Side, bytes: Buffer): void {
    if (this.#closed) return;
    // The parser unmasks in place, and the original may still be waiting to be sent.
    const copy = Buffer.from(bytes);
    const receiver = this.#receivers[side];
    this.#later(() => receiver.writable && new Promise((done) => receiver.write(copy, done)));
  }

  close(cutOff: Side, problem?: string): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#later(() => {
      for (const turn of this.#open) this.#finish(turn, { cutOff, problem });
      for (const inflater of this.#inflaters) inflater.cleanup();
    });
  }

  #later(step: () => unknown): void {
    const now = Date.now();
    this.#queue = this.#queue.then(() => {
      this.#now = now;
      return step();
    });
  }

  #receiver(isServer: boolean): Writable {
    const options = { isServer, maxPayload: MAX_BODY_BYTES, skipUTF8Validation: true };
    const inflater = new PerMessageDeflate(options);
    // The largest window, kept between messages, reads whatever the two sides agreed on.
    inflater.params = {};
    this.#inflaters.push(inflater);
    return new Receiver({ ...options, extensions: { 'permessage-deflate': inflater } })
      .on('conclude', () => this.close(isServer ? 'client' : 'upstream'))
      .on('error', (error) => this.close('upstream', `The WebSocket cannot be read from here on: ${error.message}.`));
  }

  #request(request: Buffer): void {
    const text = request.toString('latin1');
    if (!CREATE.test(text)) return;
    const stream = STREAM_ID.exec(text)?.[1];
    this.#open.push({ stream, request, events: new Chunks(), startedAt: this.#now, firstByteAt: null });
  }

  #event(event: Buffer): void {
    const text = event.toString('latin1');
    const stream = STREAM_ID.exec(text)?.[1];
    const turn = this.#open.find((one) => one.stream === stream) ?? this.#open.find((one) => !one.stream || !stream);
    if (!turn) return;
    turn.firstByteAt ??= this.#now;
    turn.events.add(text.includes('\n') ? Buffer.from(text.replace(/[\r\n]/g, ' '), 'latin1') : event);
    turn.events.add(NEWLINE);
    if (LAST_EVENT.test(text)) this.#finish(turn, {});
  }

  #finish(turn: OpenTurn, how: Pick<WireExchange, 'cutOff' | 'problem'>): void {
    this.#open = this.#open.filter((one) => one !== turn);
    const { request, events, startedAt, firstByteAt } = turn;
    const times = { startedAt, firstByteAt, endedAt: this.#now };
    this.onTurn({ ...this.handshake, ...times, ...how, method: 'GET', status: 101, request, response: events.join() });
  }
}
