import { join } from 'node:path';
import { writesByKey } from '../../core/dialects/shared.js';
import type { DialectId, Usage } from '../../core/exchange.js';
import { count, fields, list, text, time, type Fields } from '../fields.js';
import type { Row } from '../files/row.js';
import type { Client, Format, Output, RowReader, Summary } from '../format.js';
import { loggedExchange, titleOf, toolCall } from './logged.js';

const DIALECTS: [RegExp, DialectId][] = [
  [/^anthropic/, 'anthropic'],
  [/^bedrock/, 'converse'],
  [/^google/, 'gemini'],
  [/responses$/, 'openai-responses'],
];

/** pi's `input` leaves out what was read and written, whatever the provider. */
function usageOf(saved: Fields, dialect: DialectId): Usage | null {
  const read = count(saved.cacheRead);
  const write = count(saved.cacheWrite);
  const prompt = count(saved.input) + read + write;
  if (prompt === 0) return null;
  const countsWrites = write > 0 || dialect === 'anthropic' || dialect === 'converse';
  const hour = count(saved.cacheWrite1h);
  const writes =
    dialect === 'anthropic' && 'cacheWrite1h' in saved ? writesByKey({ '1h': hour, '5m': write - hour }) : undefined;
  return { prompt, read, write: countsWrites ? write : null, output: count(saved.output), writes };
}

class PiReader implements RowReader {
  #compacted = false;

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    const line = row.parse();
    const { summary } = this.output;
    summarise(summary, line);
    this.#compacted ||= line.type === 'compaction' || line.type === 'branch_summary';
    const message = fields(line.message);
    if (message.role !== 'assistant') return;
    const dialect = DIALECTS.find(([api]) => api.test(text(message.api) ?? ''))?.[1] ?? 'openai-chat';
    // The message is dated when its request is sent, and the row when its reply has ended.
    const startedAt = time(message.timestamp);
    const calls = list(message.content).filter((block) => block.type === 'toolCall');
    const exchange = loggedExchange(
      { startedAt, endedAt: time(line.timestamp) },
      {
        dialect,
        model: text(message.model) ?? '',
        usage: usageOf(fields(message.usage), dialect),
        replyId: text(message.responseId) ?? (startedAt ? `pi ${startedAt} ${text(line.timestamp)}` : undefined),
        sessionId: summary.sessionId,
        compacted: this.#compacted,
        toolCalls: calls.map((call) => toolCall(call.name, call.arguments)),
      },
    );
    if (message.stopReason === 'aborted') exchange.cutOff = 'client';
    else if (message.stopReason === 'error')
      Object.assign(exchange, { status: null, problem: 'pi logged an error in place of the reply.' });
    else this.#compacted = false;
    this.output.emit(exchange);
  }
}

function summarise(summary: Summary, row: Fields): void {
  if (row.type === 'session') Object.assign(summary, { sessionId: text(row.id), workspace: text(row.cwd) });
  if (row.type === 'session_info') summary.title = titleOf(row.name) ?? summary.title;
  if (fields(row.message).role === 'user') summary.title ??= titleOf(fields(row.message).content);
}

export const pi: Format & Client = {
  name: 'pi log',
  recognises: (row) =>
    (row.type === 'session' && 'id' in row && 'cwd' in row) ||
    (row.type === 'message' && 'stopReason' in fields(row.message)),
  summarise,
  reader: (output) => new PiReader(output),
  folder: (env, home) =>
    env.PI_CODING_AGENT_SESSION_DIR || join(env.PI_CODING_AGENT_DIR || join(home, '.pi', 'agent'), 'sessions'),
  depth: 1,
  userAgent: /^pi$/,
};
