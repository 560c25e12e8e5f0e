// Agents' logs and other tools' captures, in the shapes that the real programs write, for tests and benchmarks.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { LOOP_START } from './loop.js';

export const at = (seconds: number) => new Date(LOOP_START + seconds * 1000).toISOString();
export const uuid = (group: number, serial = 0) =>
  `${group.toString(16).padStart(8, '0')}-0000-4000-8000-${serial.toString(16).padStart(12, '0')}`;
export const lines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export function write(path: string, content: string | Buffer | unknown[]) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? lines(content) : content);
  return path;
}

const byKey = (_key, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
export const sortedKeys = (value: unknown) => JSON.stringify(value, byKey);
export const hashOf = (value: unknown) => createHash('sha256').update(sortedKeys(value)).digest('hex');

export function anthropicUsage(read: number, written: number, output = 40) {
  return {
    input_tokens: 3,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: read,
    cache_creation: { ephemeral_5m_input_tokens: written, ephemeral_1h_input_tokens: 0 },
    output_tokens: output,
    service_tier: 'standard',
  };
}

/** Makes the rows of one Claude Code transcript. Times are seconds from `LOOP_START`. */
export function claudeLog(session: number, { cwd = '/code/shop', agentId = undefined as string | undefined } = {}) {
  const sessionId = uuid(session);
  let serial = 0;
  const row = (seconds: number, middle: object, last = {}) => ({
    parentUuid: serial === 0 ? null : uuid(session, serial),
    isSidechain: agentId !== undefined,
    agentId,
    ...middle,
    uuid: uuid(session, ++serial),
    timestamp: at(seconds),
    ...last,
    userType: 'external',
    cwd,
    sessionId,
    version: '2.1.358',
    gitBranch: 'main',
  });
  return {
    sessionId,
    row,
    user: (seconds: number, content: unknown, more = {}) =>
      row(seconds, { type: 'user', message: { role: 'user', content } }, more),
    /** One row for each block. */
    reply(
      seconds: number,
      id: string,
      usage: object,
      content: object[] = [{ type: 'text', text: 'Done.' }],
      more = {},
    ) {
      const { model = 'claude-sonnet-4-6', ...others } = more as { model?: string };
      return content.map((block, index) => {
        const stop_reason = index === content.length - 1 ? 'end_turn' : null;
        const message = { id, type: 'message', role: 'assistant', model, content: [block], stop_reason, usage };
        return row(seconds + index, { message, requestId: `req_${id}`, ...others, type: 'assistant' });
      });
    },
    shape: (shape: object) => ({ type: 'api-request-shape', sessionId, shapeHash: hashOf(shape), shape }),
    blob: (message: object) => ({ type: 'api-request-blob', sessionId, hash: hashOf(message), message }),
    request: (
      seconds: number,
      id: string,
      shape: object,
      history: { base?; keep: number; tail: object[] },
      marks: unknown[][] = [],
    ) => ({
      type: 'api-request',
      sessionId,
      id,
      timestamp: at(seconds),
      shapeHash: hashOf(shape),
      params: { model: 'claude-sonnet-4-6', betas: ['effort-2025-11-24'], max_tokens: 1024 },
      ...history,
      tail: history.tail.map(hashOf),
      cacheControl: marks.map((path) => ({ path, value: { type: 'ephemeral' } })),
    }),
  };
}

/** A prompt and `count` healthy replies, ten seconds apart. */
export function shortClaudeLog(session: number, count: number, { prompt = 'Fix the cart', from = 0, ...options } = {}) {
  const log = claudeLog(session, options);
  return Array.from({ length: count }, (_, turn) => [
    log.user(from + 10 * turn, turn === 0 ? prompt : 'Go on'),
    ...log.reply(
      from + 10 * turn + 2,
      `msg_${session}_${options.agentId ?? ''}${turn}`,
      anthropicUsage(5000 * turn, 5000),
    ),
  ]).flat();
}

export const codexRow = (seconds: number, type: string, payload: object) => ({ timestamp: at(seconds), type, payload });
export const codexSays = (seconds: number, role: string, text: string) =>
  codexRow(seconds, 'response_item', { type: 'message', role, content: [{ type: 'input_text', text }] });
export const codexUsage = (input: number, cached: number) => ({
  input_tokens: input,
  cached_input_tokens: cached,
  output_tokens: 50,
});

export function shortCodexLog(id: string, { from = 0, ...meta } = {}) {
  return [
    codexRow(from, 'session_meta', { id, cwd: '/code/shop', ...meta }),
    codexSays(from, 'user', '<environment_context>shell</environment_context>'),
    codexRow(from, 'turn_context', { model: 'gpt-5.5' }),
    codexSays(from + 1, 'user', 'Add a tax column'),
    codexSays(from + 3, 'assistant', 'Done.'),
    codexRow(from + 4, 'token_usage_record', { thread_id: id, response_id: `resp_${id}`, usage: codexUsage(9000, 0) }),
  ];
}

export const geminiReply = (seconds: number, id: string, input: number, cached: number, more = {}) => ({
  id,
  timestamp: at(seconds),
  type: 'gemini',
  content: '',
  tokens: { input, output: 20, cached, thoughts: 5, tool: 0, total: input + 25 },
  model: 'gemini-2.5-pro',
  ...more,
});

export function shortGeminiLog(sessionId: string, cwd = '/code/shop') {
  return [
    { sessionId, projectHash: createHash('sha256').update(cwd).digest('hex'), startTime: at(0), kind: 'main' },
    { id: 'u1', timestamp: at(1), type: 'user', content: [{ text: 'Explain the stock rules' }] },
    geminiReply(4, `${sessionId}-g1`, 8000, 0),
  ];
}

export const piReply = (seconds: number, usage: object, more = {}) => ({
  type: 'message',
  timestamp: at(seconds + 3),
  message: {
    role: 'assistant',
    content: [],
    api: 'anthropic-messages',
    model: 'claude-sonnet-4-6',
    usage: { input: 3, output: 30, cacheRead: 0, cacheWrite: 0, ...usage },
    stopReason: 'stop',
    timestamp: LOOP_START + seconds * 1000,
    ...more,
  },
});

export function shortPiLog(id: string, cwd = '/code/shop') {
  return [
    { type: 'session', version: 3, id, timestamp: at(0), cwd },
    {
      type: 'message',
      timestamp: at(1),
      message: { role: 'user', content: [{ type: 'text', text: 'Rename the module' }] },
    },
    piReply(1, { cacheWrite: 2000 }),
  ];
}

export function harEntry(seconds: number, body: unknown, usage: object = anthropicUsage(0, 2000), more = {}) {
  const reply = JSON.stringify({ id: `msg_har_${seconds}`, type: 'message', content: [], usage });
  return {
    startedDateTime: at(seconds),
    time: 900,
    request: {
      method: 'POST',
      url: 'http://127.0.0.1:9/v1/messages',
      headers: [{ name: 'Content-Type', value: 'application/json' }],
      postData: { mimeType: 'application/json', text: JSON.stringify(body) },
    },
    response: { status: 200, headers: [], content: { mimeType: 'application/json', text: reply } },
    timings: { send: 10, wait: 290, receive: 600, dns: -1 },
    ...more,
  };
}

export const harOf = (entries: unknown[]) => ({ log: { version: '1.2', creator: { name: 'test' }, entries } });
