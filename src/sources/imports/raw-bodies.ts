import { basename, dirname, join } from 'node:path';
import { plural } from '../../core/format.js';
import { MAX_BODY_BYTES } from '../../core/limits.js';
import { text, time, type Fields } from '../fields.js';
import { skipBlank } from '../files/cutters.js';
import { readRange, statsOf } from '../files/disk.js';
import type { Format, Output } from '../format.js';
import { imported } from './imported.js';

const LONGEST_REPLY_MS = 30 * 60_000;
const missing = (count: number): string => `${plural(count, 'file')} named in the index could not be found.`;

function bodyFile(output: Output, name: unknown): { bytes: Buffer; writtenAt: number } | undefined {
  // Only the name counts, so that an index cannot point outside its folder.
  const path = join(dirname(output.path), basename(text(name) ?? ''));
  const stats = statsOf(path);
  if (!stats?.isFile()) return void output.report(missing);
  const bytes = readRange(path, 0, Math.min(stats.size, MAX_BODY_BYTES + 1));
  return { bytes: bytes.subarray(skipBlank(bytes, 0)), writtenAt: Math.round(stats.mtimeMs) };
}

function convert(output: Output, line: Fields): void {
  if (!line.request_file) return;
  const request = bodyFile(output, line.request_file);
  const response = bodyFile(output, line.response_file);
  // The index is written after the reply. The request's file is written as it is sent, but a copy loses that time.
  const endedAt = time(line.timestamp);
  const took = endedAt - (request?.writtenAt ?? NaN);
  output.emit(
    imported({
      url: '/v1/messages',
      requestHeaders: { 'x-claude-code-session-id': line.session_id },
      request: request?.bytes,
      rebuilt: true,
      status: response && 200,
      response: response?.bytes,
      startedAt: took >= 0 && took < LONGEST_REPLY_MS ? endedAt - took : endedAt,
      endedAt,
    }),
  );
}

/** The `index.jsonl` that Claude Code writes for `OTEL_LOG_RAW_API_BODIES=file:FOLDER`. */
export const rawBodies: Format = {
  name: 'Claude Code raw bodies',
  recognises: (row) => 'request_file' in row && 'response_file' in row,
  summarise(summary, _row, path) {
    summary.title ??= basename(dirname(path));
  },
  reader: (output) => ({ add: (row) => output.later(() => convert(output, row.parse())) }),
};
