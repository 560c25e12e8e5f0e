import { count, fields, text, time } from '../fields.js';
import type { Format } from '../format.js';
import { imported } from './imported.js';

export const claudeTrace: Format = {
  name: 'claude-trace log',
  recognises: (row) => 'logged_at' in row && 'url' in fields(row.request),
  reader: (output) => ({
    add(row) {
      const pair = row.parse();
      const request = fields(pair.request);
      const response = fields(pair.response);
      if (!pair.request) return;
      output.emit(
        imported({
          method: text(request.method),
          url: text(request.url),
          requestHeaders: request.headers,
          request: request.body,
          rebuilt: typeof request.body !== 'string',
          status: count(response.status_code),
          responseHeaders: response.headers,
          response: response.body_raw ?? response.body,
          startedAt: time(request.timestamp),
          firstByteAt: time(response.timestamp),
          endedAt: pair.response ? time(pair.logged_at) : undefined,
          cutOff: pair.response ? undefined : 'client',
        }),
      );
    },
  }),
};
