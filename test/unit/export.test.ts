import { linkSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportSession } from '../../src/inspector/export/export-session.js';
import { anthropicUsage, claudeLog, harEntry, harOf, uuid, write } from '../support/agent-logs.js';
import { agentLoop, LOOP_START } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, writeStory } from '../support/scripted-session.js';
import { fakeToken, GITHUB_TOKEN } from '../support/secrets.js';
import { contentOf, diagnoses, exported, opener, scratch } from '../support/exports.js';

function story() {
  const file = scratch('story.warmtrace');
  writeStory(file);
  return file;
}

function bodilessLog() {
  const log = claudeLog(1);
  const call = { type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command: 'make payroll' } };
  return write(scratch(`${uuid(1)}.jsonl`), [
    log.user(0, 'Fix the payroll'),
    ...log.reply(2, 'msg_1', anthropicUsage(0, 5000), [{ type: 'text', text: 'On it.' }, call]),
    log.user(900, 'Go on'),
    ...log.reply(902, 'msg_2', anthropicUsage(0, 6000)),
  ]);
}

function socketHar() {
  const frames = [0, 1].flatMap((turn) => {
    const input = [{ type: 'message', role: 'user', content: `Payroll question ${turn}` }];
    const usage = {
      input_tokens: 3000 + 50 * turn,
      input_tokens_details: { cached_tokens: 2944 * turn },
      output_tokens: 5,
    };
    const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Payroll answer' }] }];
    const create = {
      type: 'response.create',
      model: 'gpt-5.5',
      input,
      previous_response_id: turn ? 'resp_0' : undefined,
    };
    const done = { type: 'response.completed', response: { id: `resp_${turn}`, output, usage } };
    return [create, done].map((data, side) => ({
      type: ['send', 'receive'][side],
      time: LOOP_START / 1000 + 2 * turn + side,
      opcode: 1,
      data: JSON.stringify(data),
    }));
  });
  const upgrade = {
    request: { method: 'GET', url: 'ws://127.0.0.1:9/v1/responses' },
    response: { status: 101 },
    _webSocketMessages: frames,
  };
  return write(scratch('socket.har'), JSON.stringify(harOf([harEntry(0, null, {}, upgrade)])));
}

const untimedBodies = () => write(scratch('bodies.jsonl'), [...agentLoop({ turns: 3, timestamp: true })]);

describe.each([
  ['a recording', story, ['expired', 'volatile-text']],
  ['a log without bodies', bodilessLog, ['expired']],
  ['the turns of a WebSocket', socketHar, []],
  ['bodies without times or replies', untimedBodies, []],
])('%s', (_, make, causes) => {
  test.each(['har', 'warmtrace'].flatMap((format) => ['secrets', 'all'].map((mask) => [format, mask])))(
    'reopens the same from %s with %s masked',
    async (format, mask) => {
      const path = make();
      const original = await diagnoses(path);
      expect(original[1].parent).toBe(0);
      expect([...new Set(original.flatMap(({ cause }) => cause ?? []))]).toEqual(causes);
      const { output } = await exported(path, format, mask);
      expect(await diagnoses(output)).toEqual(original);
      if (mask === 'all') expect(await contentOf(output)).not.toMatch(/payroll|npm run build|quoted|src\/file/i);
    },
  );
});

test('a rotated token is masked, and is still the id that breaks the cache', async () => {
  const file = scratch('rotating.warmtrace');
  const next = scriptedSession(file);
  const tokens = [1, 2, 3].map((seed) => `ghs_${fakeToken(36, seed)}`);
  for (const token of tokens) next({ edit: (request) => (request.system[0].text += `\nToken ${token}`), read: 0 });
  const { output, summary } = await exported(file, 'har');
  expect(summary).toContain('Masked 3 secrets');
  expect(await contentOf(output)).not.toContain('ghs_');
  expect(await diagnoses(output)).toEqual(await diagnoses(file));
  expect((await diagnoses(output))[2].cause).toBe('volatile-text');
});

test.each(
  ['har', 'warmtrace', 'html', 'otlp'].flatMap((format) => ['none', 'secrets', 'all'].map((mask) => [format, mask])),
)('no credential of an imported HAR reaches %s with %s masked', async (format, mask) => {
  const planted = (place: string) => `PLANTED${fakeToken(24, place)}`;
  const names = [
    'x-api-key',
    'Authorization',
    'api-key',
    'x-goog-api-key',
    'x-amz-security-token',
    'Sec-WebSocket-Protocol',
    'Cookie',
    'X-Gateway-Pass',
  ];
  const headers = names.map((name) => ({
    name,
    value: `${name.startsWith('Sec') ? 'openai-insecure-api-key.' : ''}${planted(name)}`,
  }));
  const mcpTool = {
    type: 'mcp',
    server_label: 'crm',
    authorization: planted('mcp'),
    headers: { 'X-Crm': planted('crm') },
  };
  const anthropic = {
    model: 'claude-sonnet-4-6',
    messages: [{ role: 'user', content: `payroll ${GITHUB_TOKEN}` }],
    mcp_servers: [{ name: 'crm', authorization_token: planted('server') }],
  };
  const calls = [
    ['/v1/messages', anthropic, { error: { message: `bad key ${planted('x-api-key')}` } }],
    ['/v1/responses', { model: 'gpt-5.5', input: 'Hello', tools: [mcpTool] }, { id: 'resp_1', tools: [mcpTool] }],
    ['/sign-in', { password: planted('password') }, { session: planted('session') }],
  ];
  const entries = calls.map(([path, body, reply], turn) => {
    const url = `http://me:${planted('url')}@127.0.0.1:9${path}?key=${planted('key')}&access_token=${planted('access')}`;
    const request = {
      method: 'POST',
      url,
      headers,
      cookies: headers,
      queryString: headers,
      postData: { text: JSON.stringify(body) },
    };
    return harEntry(
      turn,
      null,
      {},
      { request, response: { status: 200, headers, content: { text: JSON.stringify(reply) } } },
    );
  });
  const { output, turns } = await exported(write(scratch('planted.har'), JSON.stringify(harOf(entries))), format, mask);
  const content = await contentOf(output);
  expect(turns).toBe(2);
  expect(content).toContain('claude-sonnet-4-6');
  expect(content).not.toContain('PLANTED');
  expect(content.includes('payroll')).toBe(format !== 'otlp' && mask !== 'all');
  expect(content.includes(GITHUB_TOKEN)).toBe(format !== 'otlp' && mask === 'none');
});

test('spans carry the counters and the verdict under one trace', async () => {
  const path = story();
  const { output } = await exported(path, 'otlp');
  const [root, ...spans] = JSON.parse(readFileSync(output, 'utf8')).resourceSpans[0].scopeSpans[0].spans;
  const { usage, startedAt } = (await diagnoses(path))[29];
  expect(new Set(spans.map((span) => span.spanId)).size).toBe(40);
  expect(root.traceId).toMatch(/^[\da-f]{32}$/);
  expect(spans[29]).toMatchObject({
    traceId: root.traceId,
    parentSpanId: root.spanId,
    name: 'chat claude-sonnet-4-6',
    kind: 3,
    startTimeUnixNano: `${startedAt}000000`,
  });
  expect(Object.fromEntries(spans[29].attributes.map(({ key, value }) => [key, value]))).toMatchObject({
    'gen_ai.provider.name': { stringValue: 'anthropic' },
    'gen_ai.usage.input_tokens': { intValue: String(usage.prompt) },
    'gen_ai.usage.cache_read.input_tokens': { intValue: '0' },
    'gen_ai.usage.cache_write.input_tokens': { intValue: String(usage.write) },
    'warmtrace.cause': { stringValue: 'volatile-text' },
  });
  expect(spans[19].status).toEqual({ code: 2 });
  await expect(exported(untimedBodies(), 'otlp')).rejects.toThrow('Spans need times');
});

describe('the output file', () => {
  test.skipIf(process.platform === 'win32').each(['har', 'warmtrace'])('is its owner’s alone as %s', async (format) => {
    const output = scratch('out');
    writeFileSync(output, '', { mode: 0o666 });
    await exportSession(opener(story()), { format, output });
    expect(statSync(output).mode & 0o777).toBe(0o600);
  });

  test('never replaces the input, under any name', async () => {
    const path = story();
    const bytes = readFileSync(path);
    linkSync(path, `${path}.link`);
    for (const output of [path, `${path}.link`]) {
      await expect(exportSession(opener(path), { format: 'har', output })).rejects.toThrow('part of the session');
    }
    expect(readFileSync(path).equals(bytes)).toBe(true);
  });

  test('is left as it was when the export fails halfway', async () => {
    const folder = scratchFolder();
    const output = write(join(folder, 'out.har'), 'earlier');
    const stop = new AbortController();
    const onProgress = (done: number, total: number) => done > total / 2 && stop.abort();
    await expect(
      exportSession(opener(story()), { format: 'har', output, signal: stop.signal, onProgress }),
    ).rejects.toThrow('abort');
    expect([readdirSync(folder), readFileSync(output, 'utf8')]).toEqual([['out.har'], 'earlier']);
  });

  test('leaves out what an agent adds after the search for secrets', async () => {
    const file = scratch('live.warmtrace');
    const next = scriptedSession(file);
    next();
    let opened = 0;
    const open = () => {
      if (opened++ > 0) next({ edit: (request) => (request.system[0].text += ` ${GITHUB_TOKEN}`) });
      return opener(file)();
    };
    const output = scratch('out.har');
    await exportSession(open, { format: 'har', output });
    expect(await diagnoses(output)).toHaveLength(1);
  });
});
