import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openPair, openSource } from '../../src/sources/open.js';
import { anthropicUsage, at, harEntry, harOf, lines, shortPiLog, write } from '../support/agent-logs.js';
import { agentLoop, LOOP_START } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { bodyOf, drain, readSource, readSources } from '../support/sources.js';

const requests = [...agentLoop({ turns: 3, preambleBytes: 800, stepBytes: 100 })];
const file = (content, name = 'capture.txt') => write(join(scratchFolder(), name), content);
const read = (document: unknown) => readSource(file(JSON.stringify(document)));
const reply = { id: 'msg_1', usage: anthropicUsage(100, 20) };

describe('HAR', () => {
  test('gives bodies byte for byte, in time order, and passes over other traffic', async () => {
    const page = { startedDateTime: at(0), request: { method: 'GET', url: 'http://127.0.0.1:9/' }, response: {} };
    const { exchanges, notices } = await read(harOf([harEntry(9, requests[1]), page, harEntry(3, requests[0])]));
    expect(exchanges.map((one) => one.request.slice().toString())).toEqual(
      requests.slice(0, 2).map((one) => JSON.stringify(one)),
    );
    const start = LOOP_START + 3000;
    expect(exchanges).toMatchObject([
      { entry: 2, startedAt: start, firstByteAt: start + 300, endedAt: start + 900 },
      { entry: 0 },
    ]);
    expect(notices).toEqual([]);
  });

  test('decodes base64 and content encodings, unless the tool has done so already', async () => {
    const json = Buffer.from(JSON.stringify(requests[0]));
    const size = Buffer.alloc(3);
    size.writeUIntLE((json.length << 3) | 1, 0, 3);
    const zstd = Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]), size, json]);
    const encoded = (encoding: string, bytes: Buffer) => {
      const entry = harEntry(0, {});
      entry.request.headers.push({ name: 'Content-Encoding', value: encoding });
      Object.assign(entry.request.postData, { encoding: 'base64', text: bytes.toString('base64') });
      return entry;
    };
    const entries = [
      encoded('gzip', gzipSync(json)),
      encoded('zstd', zstd),
      encoded('gzip', json),
      encoded('gzip', Buffer.from('junk')),
    ];
    const { exchanges } = await read(harOf(entries));
    expect(exchanges.map(bodyOf)).toEqual([requests[0], requests[0], requests[0], null]);
    expect(exchanges[3].problem).toMatch(/request body cannot be read: it is not valid gzip/);
  });

  test('makes an exchange of each response.create on a WebSocket', async () => {
    const frame = (type: string, seconds: number, data: object) => ({
      type,
      time: LOOP_START / 1000 + seconds,
      opcode: 1,
      data: JSON.stringify(data),
    });
    const socket = {
      startedDateTime: at(0),
      request: { method: 'GET', url: 'ws://127.0.0.1:9/v1/responses' },
      response: { status: 101 },
      _webSocketMessages: [
        frame('send', 1, { type: 'response.create', input: 'é' }),
        frame('receive', 2, { type: 'response.created' }),
        frame('receive', 3, { type: 'response.completed' }),
        frame('send', 4, { type: 'ping' }),
        frame('send', 5, { type: 'response.create', input: 'two' }),
      ],
    };
    const { exchanges } = await read(harOf([harEntry(0, requests[0]), socket]));
    expect(exchanges.slice(1).map((one) => bodyOf(one).input)).toEqual(['é', 'two']);
    expect(exchanges.slice(1)).toMatchObject([
      {
        entry: 1,
        startedAt: LOOP_START + 1000,
        firstByteAt: LOOP_START + 2000,
        endedAt: LOOP_START + 3000,
        cutOff: undefined,
      },
      { entry: 1, cutOff: 'upstream' },
    ]);
    expect(exchanges[1].response.toString()).toBe('{"type":"response.created"}\n{"type":"response.completed"}');
  });

  test("reads ccglass's local dates and bare paths, and says when a date or a body is missing", async () => {
    const local = {
      ...harEntry(0, requests[0]),
      startedDateTime: '2027-01-02T17-29-55-664',
      time: undefined,
      timings: undefined,
    };
    local.request.url = '/v1/messages';
    const poor = { ...harEntry(0, requests[0]), startedDateTime: '01/02/2027' };
    delete poor.request.postData;
    const { exchanges, notices } = await read(harOf([local, poor]));
    expect(exchanges).toMatchObject([
      { url: '/v1/messages', startedAt: new Date(2027, 0, 2, 17, 29, 55, 664).getTime(), endedAt: null },
      { startedAt: NaN, request: null },
    ]);
    expect(notices).toEqual([expect.stringContaining('no readable date'), expect.stringContaining('without a body')]);
  });

  test('keeps the entries in front of a cut, and says that it is cut off', async () => {
    const whole = JSON.stringify(harOf(requests.map((request, turn) => harEntry(turn, request))));
    const { exchanges, notices } = await readSource(file(whole.slice(0, -200)));
    expect(exchanges).toHaveLength(2);
    expect(notices).toEqual([expect.stringContaining('cut off')]);
  });

  test('reads entries far larger than its buffer, with progress, and goes on after a cancel', async () => {
    const large = [...agentLoop({ turns: 6, stepBytes: 900_000 })];
    const source = await openSource(file(JSON.stringify(harOf(large.map((request, turn) => harEntry(turn, request))))));
    const controller = new AbortController();
    const exchanges = [];
    const shares = [];
    const onProgress = (done: number, total: number) => shares.push(done / total) && controller.abort();
    await expect(source.read((one) => exchanges.push(one), { signal: controller.signal, onProgress })).rejects.toThrow(
      /abort/,
    );
    exchanges.push(...(await drain(source, { onProgress })));
    expect(exchanges.map(bodyOf)).toEqual(large);
    expect(shares[0]).toBeLessThan(1);
    expect(shares).toEqual(shares.toSorted((a, b) => a - b));
    expect(shares.at(-1)).toBe(1);
  });
});

const SECRET = 'planted-0123456789-secret';
const headers = { Authorization: `Bearer ${SECRET}`, 'X-Gateway': SECRET, Cookie: SECRET, 'anthropic-beta': 'b1' };
const leaky = { ...requests[0], mcp_servers: [{ authorization_token: SECRET }] };
const refusal = { error: { message: `Bad key ${SECRET}` } };
const path = `/v1/messages?key=${SECRET}`;
const url = `http://me:${SECRET}@127.0.0.1:9${path}`;

test.for([
  [
    'HAR',
    () => {
      const entry = harEntry(0, leaky);
      const named = Object.entries(headers).map(([name, value]) => ({ name, value }));
      Object.assign(entry.request, { url, headers: named });
      Object.assign(entry.response, { headers: named, content: { text: JSON.stringify(refusal) } });
      return harOf([entry]);
    },
  ],
  [
    'claude-trace log',
    () => ({ request: { url, headers, body: leaky }, response: { headers, body: refusal }, logged_at: at(1) }),
  ],
  [
    'claude-tap export',
    () => ({ duration_ms: 5, request: { path, headers, body: leaky }, response: { headers, body: refusal } }),
  ],
  ['Request bodies', () => leaky],
] as const)('no credential leaves a %s', async ([format, make]) => {
  const { source, exchanges } = await read(make());
  expect(source.format).toBe(format);
  const [{ request, response, ...rest }] = exchanges;
  expect(request.length).toBe(Buffer.byteLength(JSON.stringify(leaky)));
  expect([request.slice(), response, JSON.stringify(rest)].join()).not.toContain(SECRET);
});

test('claude-trace: times are seconds, an orphan has no reply, and a bad line is counted', async () => {
  const request = (turn: number) => ({
    timestamp: LOOP_START / 1000 + turn,
    method: 'POST',
    url: '/v1/messages',
    body: requests[turn],
  });
  const response = { timestamp: LOOP_START / 1000 + 0.25, status_code: 200, body_raw: 'event: ping\n' };
  const content = `${lines([{ request: request(0), response, logged_at: at(0.5) }])}{"request":\n${lines([{ request: request(1), response: null, logged_at: at(9) }])}`;
  const { exchanges, notices } = await readSource(file(content));
  expect(exchanges.map(bodyOf)).toEqual(requests.slice(0, 2));
  expect(exchanges).toMatchObject([
    { startedAt: LOOP_START, firstByteAt: LOOP_START + 250, endedAt: LOOP_START + 500, rebuilt: true },
    { status: null, endedAt: null, cutOff: 'client' },
  ]);
  expect(notices).toEqual(['Skipped 1 line or entry of bad JSON.']);
});

test('claude-tap: puts blobs back, and dates a request from its duration', async () => {
  const record = (hash: string) => ({
    __claude_tap_compact_record__: {},
    record: {
      timestamp: at(5),
      duration_ms: 2000,
      upstream_base_url: 'http://127.0.0.1:9/',
      request: { path: '/v1/messages', body: { ...requests[0], tools: { __claude_tap_blob_ref__: { hash } } } },
      response: { status: 200, body: reply },
    },
  });
  const blobs = { 'sha256:1': { payload: requests[0].tools } };
  const { exchanges, notices } = await read({
    __claude_tap_compact_trace__: {},
    records: [record('sha256:1'), record('sha256:2')],
    blobs,
  });
  expect(exchanges.map(bodyOf)).toEqual([requests[0], null]);
  expect(exchanges[0]).toMatchObject({ url: 'http://127.0.0.1:9/v1/messages', startedAt: LOOP_START + 3000 });
  expect(JSON.parse(exchanges[1].response.toString())).toEqual(reply);
  expect(notices).toEqual([expect.stringContaining('counters only')]);
});

test("Claude Code's raw bodies: one session, from files inside the folder alone", async () => {
  const root = scratchFolder();
  const line = (request_file: string) => ({
    timestamp: at(1),
    session_id: 's',
    request_file,
    response_file: 'r.response.json',
  });
  write(join(root, 'outside.json'), JSON.stringify(requests[2]));
  write(join(root, 'bodies', 'z.request.json'), JSON.stringify(requests[0]));
  write(join(root, 'bodies', 'a.request.json'), JSON.stringify(requests[1]));
  write(join(root, 'bodies', 'r.response.json'), JSON.stringify(reply));
  write(join(root, 'bodies', 'index.jsonl'), ['z.request.json', 'a.request.json', '../outside.json'].map(line));
  const { source, exchanges, notices } = await readSource(join(root, 'bodies'));
  expect(source.format).toBe('Claude Code raw bodies');
  expect(exchanges.map(bodyOf)).toEqual([requests[0], requests[1], null]);
  expect(notices).toEqual(['1 file named in the index could not be found.']);
});

test("VS Code's export: chat spans in time order, with counters only where the prompt was shortened", async () => {
  const messages = [
    { role: 'user', parts: [{ type: 'text', content: 'Hi' }] },
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'read', arguments: { path: 'a' } }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'text' }] },
  ];
  const span = (seconds: number, operation: string, input: string) => ({
    spanId: `s${seconds}`,
    startTimeUnixNano: `${LOOP_START + seconds * 1000}000000`,
    attributes: Object.entries({
      'operation.name': { stringValue: operation },
      'request.model': { stringValue: 'gpt-5.5' },
      system_instructions: { stringValue: '[{"type":"text","content":"Be brief"}]' },
      'tool.definitions': { stringValue: '[{"type":"function","name":"read"}]' },
      'input.messages': { stringValue: input },
      'usage.input_tokens': { intValue: '5000' },
      'usage.cache_read.input_tokens': { intValue: '4096' },
    }).map(([key, value]) => ({ key: `gen_ai.${key}`, value })),
  });
  const spans = [
    span(9, 'chat', '[{"role":"us...[truncated]'),
    span(5, 'execute_tool', '[]'),
    span(1, 'chat', JSON.stringify(messages)),
  ];
  const { exchanges, logged, notices } = await read({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
  expect(exchanges.map((one) => one.startedAt - LOOP_START)).toEqual([1000, 9000]);
  expect(exchanges.map(bodyOf)).toEqual([
    {
      model: 'gpt-5.5',
      tools: [{ type: 'function', function: { name: 'read' } }],
      messages: [
        { role: 'system', content: [{ type: 'text', text: 'Be brief' }] },
        { role: 'user', content: [{ type: 'text', text: 'Hi' }] },
        {
          role: 'assistant',
          content: [],
          tool_calls: [{ id: 'c1', type: 'function', function: { name: 'read', arguments: '{"path":"a"}' } }],
        },
        { role: 'tool', tool_call_id: 'c1', content: 'text' },
      ],
    },
    null,
  ]);
  expect(logged[1].usage).toEqual({ prompt: 5000, read: 4096, write: null, output: 0 });
  expect(notices).toEqual([expect.stringContaining('counters only')]);
});

describe('request bodies', () => {
  test('bare or wrapped, one to a line', async () => {
    const wrapped = [
      { custom_id: 'a', params: requests[1] },
      { request: JSON.stringify(requests[2]), response: reply, timestamp: at(7) },
    ];
    const { exchanges, notices } = await readSource(file([requests[0], { level: 'info' }, ...wrapped]));
    expect(exchanges.map(bodyOf)).toEqual(requests);
    expect(exchanges).toMatchObject([
      { status: null, startedAt: NaN },
      {},
      { status: 200, startedAt: LOOP_START + 7000 },
    ]);
    expect(notices).toEqual(['Skipped 1 line that holds no request.']);
  });

  test('files of one request make one session: named in their order, found in the order of their numbers', async () => {
    const folder = scratchFolder();
    const [ten, two] = ['turn-10.json', 'turn-2.json'].map((name, index) =>
      write(join(folder, name), JSON.stringify(requests[1 - index], null, 2)),
    );
    const bodies = async (paths) => (await readSources(paths)).map(({ exchanges }) => exchanges.map(bodyOf));
    expect(await bodies([folder])).toEqual([[requests[0], requests[1]]]);
    expect(await bodies([ten, two])).toEqual([[requests[1], requests[0]]]);
    expect(await drain(await openPair(two, ten))).toMatchObject([{ file: two }, { file: ten, followsPrevious: true }]);
    await expect(openPair(two, file(requests))).rejects.toThrow('is not a file of one request body');
  });

  test('one nested too deeply to write out is skipped and counted', async () => {
    const deep = `{"params":{"model":"m","input":"x","extra":${'['.repeat(50_000)}${']'.repeat(50_000)}}}\n`;
    const { exchanges, notices } = await readSource(file(deep + lines(requests)));
    expect(exchanges).toHaveLength(3);
    expect(notices).toEqual(['Skipped 1 request nested over 256 deep.']);
  });
});

describe('a file of another kind', () => {
  test.for([
    ['', 'It is empty.'],
    ['# Notes', 'It is not JSON.'],
    ['{"name":"shop","messages":["hello"]}', 'It is JSON, but of another kind.'],
    ['{"model":"m","messages":[{"role":"us', 'Its JSON is cut off or malformed.'],
    ['{"input_length":9,"hash_ids":[1]}\n', 'use `warmtrace whatif FILE`'],
    [gzipSync('{}'), 'It is compressed'],
    [Buffer.from('\ufeff{"log":{}}', 'utf16le'), 'UTF-16'],
    ['SQLite format 3\0', 'claude-tap export'],
  ] as const)('is refused with the cause and what is accepted: %#', async ([content, cause]) => {
    const { message } = await openSource(file(content)).catch((error) => error);
    expect(message).toMatch(/is not a recording, a capture or an agent's log\. .* Accepted: /);
    expect(message).toContain(cause);
  });

  test('is passed over in a folder, which must hold something of ours', async () => {
    const folder = scratchFolder();
    write(join(folder, 'package.json'), '{"name":"shop"}');
    write(join(folder, 'node_modules', 'log.jsonl'), shortPiLog('p0'));
    await expect(readSources([folder])).rejects.toThrow('holds no recording');
    await expect(readSources([join(folder, 'absent')])).rejects.toThrow('there is no such file or folder');
    const log = write(join(folder, 'deep', 'down', 'log'), shortPiLog('p1'));
    expect((await readSources([folder, log])).map(({ source }) => source.path)).toEqual([log]);
  });
});
