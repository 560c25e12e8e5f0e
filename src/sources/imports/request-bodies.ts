import { plural } from '../../core/format.js';
import { count, fields, isFields, list, parsed, text, time, type Fields } from '../fields.js';
import type { Row } from '../files/row.js';
import type { Format, Output } from '../format.js';
import { imported } from './imported.js';

const others = (count: number): string => `Skipped ${plural(count, 'line that holds', 'lines that hold')} no request.`;

function isRequest(body: unknown): boolean {
  const { model, messages, contents, input } = fields(body);
  return (
    list(messages).some((message) => 'role' in message && 'content' in message) ||
    list(contents).some((content) => 'parts' in content) ||
    (typeof model === 'string' && (typeof input === 'string' || list(input).length > 0))
  );
}

/** Batch files and home-made logs keep the body under a key, as JSON or as text. */
function wrappedIn(row: Fields): unknown {
  const places = [row.request, fields(row.request).body, row.body, row.params];
  return places.find((body) => isRequest(parsed(body) ?? body));
}

/** Gemini's Code Assist envelope has the model outside its `request`, and is itself the body. */
function isBody(row: Fields): boolean {
  return isRequest(row) || (typeof row.model === 'string' && 'contents' in fields(row.request));
}

function convert(output: Output, row: Row): void {
  const line = row.parse();
  if (isBody(line)) return output.emit(imported({ request: Buffer.from(row.bytes()) }));
  const request = wrappedIn(line);
  if (!request) return Object.keys(line).length > 0 ? output.report(others) : undefined;
  const reply = fields(line.response);
  output.emit(
    imported({
      url: text(line.url) ?? text(fields(line.request).url),
      requestHeaders: fields(line.request).headers,
      request,
      rebuilt: isFields(request),
      status: line.response ? count(reply.status_code ?? reply.status) || 200 : undefined,
      response: reply.body ?? line.response,
      startedAt: time(line.timestamp),
    }),
  );
}

/** One request body, or one to a line. */
export const requestBodies: Format = {
  name: 'Request bodies',
  recognises: (row) => isBody(row) || wrappedIn(row) !== undefined,
  reader: (output) => ({ add: (row) => convert(output, row) }),
};
