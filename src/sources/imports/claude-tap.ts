import { plural } from '../../core/format.js';
import { amount, count, fields, isFields, text, time, type Fields } from '../fields.js';
import type { Row } from '../files/row.js';
import type { Format, Output, RowReader } from '../format.js';
import { imported } from './imported.js';

const incomplete = (count: number): string =>
  `${plural(count, 'request refers', 'requests refer')} to parts that the export lacks, and ${count === 1 ? 'shows' : 'show'} counters only.`;

class TapReader implements RowReader {
  #blobs: Fields = {};
  #waiting: Row[] = [];

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    if (row.member) this.#blobs = { ...this.#blobs, ...fields(row.parse().blobs) };
    else this.#waiting.push(row);
  }

  /** A compact export has its blobs after its records. */
  settle(): void {
    for (const row of this.#waiting.splice(0)) this.output.later(() => this.#convert(row.parse()));
  }

  #convert(saved: Fields): void {
    const record = isFields(saved.record) ? saved.record : saved;
    const request = fields(record.request);
    const response = fields(record.response);
    if (!record.request) return;
    const body = this.#resolved(request.body);
    if (body === null) this.output.report(incomplete);
    // A record is dated when its reply has ended.
    const endedAt = time(record.timestamp);
    this.output.emit(
      imported({
        method: text(request.method),
        url: (text(record.upstream_base_url) ?? '').replace(/\/$/, '') + (text(request.path) ?? ''),
        requestHeaders: request.headers,
        request: body,
        rebuilt: true,
        status: count(response.status),
        responseHeaders: response.headers,
        response: this.#resolved(response.body),
        startedAt: endedAt - (amount(record.duration_ms) ?? 0),
        endedAt,
      }),
    );
  }

  /** The body's JSON with each reference replaced by its blob. Null where a blob is missing. */
  #resolved(body: unknown): unknown {
    if (typeof body !== 'object' || body === null) return body ?? undefined;
    let whole = true;
    const resolve = (value: unknown): unknown => {
      if (Array.isArray(value)) return value.map(resolve);
      if (!isFields(value)) return value;
      if (!value.__claude_tap_blob_ref__) {
        return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, resolve(member)]));
      }
      const { payload } = fields(this.#blobs[text(fields(value.__claude_tap_blob_ref__).hash) ?? '']);
      whole &&= payload !== undefined;
      return payload;
    };
    const resolved = resolve(body);
    return whole ? resolved : null;
  }
}

const isRecord = (row: Fields): boolean => 'duration_ms' in row && 'path' in fields(row.request);

/** Records one to a line, or in a list. */
export const claudeTap: Format = {
  name: 'claude-tap export',
  recognises: isRecord,
  reader: (output) => new TapReader(output),
};

export const claudeTapCompact: Format = {
  ...claudeTap,
  rowsAt: ['records'],
  recognises: (row) => '__claude_tap_compact_trace__' in row || '__claude_tap_compact_record__' in row || isRecord(row),
};
