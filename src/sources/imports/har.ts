import { dialectOfPath } from '../../core/dialects/endpoints.js';
import { plural } from '../../core/format.js';
import { amount, count, fields, isFields, parsed, text, time, type Fields } from '../fields.js';
import { undecodedBytes, type Row } from '../files/row.js';
import type { Format, Output, RowReader } from '../format.js';
import { withOwnFields } from './har-own-fields.js';
import { socketTurns } from './har-socket.js';
import { imported, type Imported } from './imported.js';

const STARTED = '"startedDateTime"';
const BEFORE_REPLY = ['blocked', 'dns', 'connect', 'send', 'wait'];
const undated = (count: number): string => `${plural(count, 'request has', 'requests have')} no readable date.`;
const bodiless = (count: number): string =>
  `${plural(count, 'request was', 'requests were')} saved without a body. Save the HAR with content to see the bytes.`;

/** ccglass writes local time with dashes throughout, as in `2027-01-02T17-29-55-664`. */
function startOf(date: unknown): number {
  return time(text(date)?.replace(/T(\d\d)-(\d\d)-(\d\d)-(\d{3})/, 'T$1:$2:$3.$4'));
}

/** Finds the date without parsing the entry. */
function peekStart(row: Row): number {
  const at = row.bytes().indexOf(STARTED);
  return at < 0 ? NaN : startOf(/^\s*:\s*"([^"]*)"/.exec(row.peek(at + STARTED.length, 80))?.[1]);
}

function bodyOf(content: unknown): Buffer | undefined {
  const { text: saved, encoding, _encoding } = fields(content);
  if (typeof saved !== 'string' || saved === '') return undefined;
  return (encoding ?? _encoding) === 'base64' ? Buffer.from(saved, 'base64') : undecodedBytes(saved);
}

/** For the few members whose text is read, not passed on. */
function decoded(value: unknown): unknown {
  return value && parsed(undecodedBytes(JSON.stringify(value)).toString());
}

function savedIn(entry: Fields, index: number): Imported {
  const request = fields(entry.request);
  const response = fields(entry.response);
  const timings = fields(entry.timings);
  const startedAt = startOf(entry.startedDateTime);
  // Tools that keep no durations write 0 or -1.
  const after = (ms: number | undefined): number => startedAt + (ms || NaN);
  const waited = BEFORE_REPLY.reduce((sum, phase) => sum + (amount(timings[phase]) ?? 0), 0);
  return {
    entry: index,
    method: text(request.method),
    url: text(decoded(request.url)),
    requestHeaders: decoded(request.headers),
    request: bodyOf(request.postData),
    status: count(response.status),
    responseHeaders: response.headers,
    response: bodyOf(response.content),
    startedAt,
    firstByteAt: after(amount(timings.wait) && waited),
    endedAt: after(amount(entry.time) ?? waited + (amount(timings.receive) ?? 0)),
  };
}

class HarReader implements RowReader {
  #waiting: { row: Row; index: number; startedAt: number }[] = [];
  #entries = 0;
  #ours = false;

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    if (row.member) this.#ours ||= row.peek(0, 12) === '"_warmtrace"';
    else if (this.#ours) this.#convertLater(row, this.#entries++);
    else this.#waiting.push({ row, index: this.#entries++, startedAt: peekStart(row) });
  }

  /** HAR leaves it to the reader to sort the entries. Our own exports are in the order that they were analysed in. */
  settle(): void {
    const waiting = this.#waiting.splice(0);
    if (!waiting.some(({ startedAt }) => Number.isNaN(startedAt))) waiting.sort((a, b) => a.startedAt - b.startedAt);
    for (const { row, index } of waiting) this.#convertLater(row, index);
  }

  #convertLater(row: Row, index: number): void {
    this.output.later(() => this.#convert(row.parseUndecoded(), index));
  }

  #convert(entry: Fields, index: number): void {
    const saved = savedIn(entry, index);
    if (isFields(entry._warmtrace))
      return this.output.emit(withOwnFields(imported(saved), fields(decoded(entry._warmtrace))));
    for (const turn of socketTurns(saved, decoded(entry._webSocketMessages)))
      this.output.later(() => this.output.emit(imported(turn)));
    if (/^(GET|HEAD|OPTIONS|CONNECT)$/i.test(saved.method ?? '')) return;
    const known = dialectOfPath(saved.url ?? '') !== null;
    if (known && Number.isNaN(saved.startedAt)) this.output.report(undated);
    if (known && !saved.request && saved.method !== 'DELETE') this.output.report(bodiless);
    if (known || saved.request) this.output.emit(imported(saved));
  }
}

export const har: Format = {
  name: 'HAR',
  rowsAt: ['log', 'entries'],
  summarise(summary, row) {
    const { title, simulated } = fields(row._warmtrace);
    summary.title ??= text(title);
    summary.simulated ||= simulated === true;
  },
  reader: (output) => new HarReader(output),
};
