import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as logs from '../support/agent-logs.js';
import {
  anthropicUsage,
  at,
  claudeLog,
  codexRow,
  codexSays,
  codexUsage,
  lines,
  uuid,
  write,
} from '../support/agent-logs.js';
import { LOOP_START } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { bodyOf, drain, readSource, readSources } from '../support/sources.js';

const read = (content: unknown[] | string) => readSource(write(join(scratchFolder(), 'log.txt'), content));
const starts = (exchanges) => exchanges.map((exchange) => (exchange.startedAt - LOOP_START) / 1000);
const text = (words: string) => ({ type: 'text', text: words });
const bash = (command: string) => ({ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command } });

describe('Claude Code', () => {
  test('counts a reply once, with its last counters, dated from the input before it', async () => {
    const log = claudeLog(1);
    const { source, exchanges, logged, notices } = await read([
      log.user(0, '<command-name>/clear</command-name>'),
      log.user(1, [text('<ide_opened_file>a.ts</ide_opened_file>'), text('Fix\nthe  cart')]),
      ...log.reply(20, 'msg_a', anthropicUsage(0, 9000, 1), [text('Building.'), bash('npm run build')]),
      log.user(22, [{ type: 'tool_result', content: 'ok' }]),
      ...log.reply(23, 'msg_a', anthropicUsage(0, 9000, 77), [bash('npm test')]),
      log.user(400, [{ type: 'tool_result', content: 'ok' }], { toolUseResult: { uuid: uuid(9), timestamp: at(5) } }),
      log.row(401, { type: 'progress', data: { message: log.reply(401, 'msg_nested', anthropicUsage(1, 1))[0] } }),
      { type: 'a-row-from-the-future' },
      log.row(402, { type: 'system', subtype: 'compact_boundary' }),
      ...log.reply(403, 'notice', anthropicUsage(0, 0, 0), [text('API Error')], { model: '<synthetic>' }),
      ...log.reply(460, 'msg_b', anthropicUsage(2000, 500)),
    ]);
    expect(source).toMatchObject({ format: 'Claude Code log', title: 'Fix the cart' });
    expect(starts(exchanges)).toEqual([1, 402]);
    expect(exchanges.map((exchange) => exchange.entry)).toEqual([0, 1]);
    expect(logged).toMatchObject([
      {
        replyId: 'msg_a',
        compacted: false,
        usage: { prompt: 9003, read: 0, write: 9000, output: 77, writes: [{ ttlMs: 300_000, tokens: 9000 }] },
        toolCalls: [
          { name: 'Bash', detail: 'npm run build' },
          { name: 'Bash', detail: 'npm test' },
        ],
      },
      { replyId: 'msg_b', compacted: true, usage: { prompt: 2503, read: 2000 }, toolCalls: [] },
    ]);
    expect(notices).toEqual([expect.stringMatching(/^2 requests show counters only/)]);
  });

  const shape = { system: [text('Be brief — très bref.')], tools: [{ name: 'Bash', input_schema: {} }] };
  const marker = { cache_control: { type: 'ephemeral' } };
  const first = { role: 'user', content: [text('<system-reminder>rules</system-reminder>'), text('Fix it')] };
  const answer = { role: 'assistant', content: [text('On it 🙂'), bash('ls "é\\u00e9"')] };
  const result = {
    role: 'user',
    content: [{ type: 'tool_result', tool_use_id: 'toolu_1', content: [text('x'.repeat(9000))] }],
  };
  const retyped = { role: 'user', content: [text('Again')] };

  function rebuildable() {
    const log = claudeLog(2);
    return [
      log.user(0, 'Fix it'),
      log.shape(shape),
      log.blob(first),
      log.request(1, 'r1', shape, { keep: 0, tail: [first] }, [
        ['system', 0],
        ['messages', 0, 'content', 1],
      ]),
      ...log.reply(2, 'msg_1', anthropicUsage(0, 3000), answer.content, { requestRef: 'r1' }),
      log.user(5, result.content),
      log.request(6, 'r2', shape, { base: 'r1', keep: 1, tail: [answer, result] }, [
        ['system', 0],
        ['messages', 2, 'content', 0, 'content', 0],
      ]),
      ...log.reply(7, 'msg_2', anthropicUsage(3000, 100), undefined, { requestRef: 'r2' }),
      log.request(8, 'r3', shape, { base: 'r2', keep: 3, tail: [] }),
      ...log.reply(9, 'msg_3', anthropicUsage(3000, 100), undefined, { requestRef: 'r3' }),
      log.user(10, 'Again'),
      log.request(11, 'r4', shape, { base: 'r1', keep: 1, tail: [retyped] }, [['tools', 0]]),
      ...log.reply(12, 'msg_4', anthropicUsage(3000, 100), undefined, { requestRef: 'r4' }),
    ];
  }

  const asciiOnly = (json: string) =>
    json.replace(/[^\n -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  test.for([
    ['as written', lines(rebuildable())],
    ['with escapes for all but ASCII', asciiOnly(lines(rebuildable()))],
  ])('rebuilds each request with its markers, also after a rewind: %s', async ([, content]) => {
    const { exchanges, notices } = await read(content);
    const params = { model: 'claude-sonnet-4-6', max_tokens: 1024, ...shape };
    const system = [{ ...shape.system[0], ...marker }];
    const markedResult = structuredClone(result);
    Object.assign(markedResult.content[0].content[0], marker);
    expect(exchanges.map(bodyOf)).toEqual([
      { ...params, system, messages: [{ ...first, content: [first.content[0], { ...first.content[1], ...marker }] }] },
      { ...params, system, messages: [first, answer, markedResult] },
      { ...params, messages: [first, answer, result] },
      { ...params, tools: [{ ...shape.tools[0], ...marker }], messages: [first, retyped] },
    ]);
    expect(starts(exchanges)).toEqual([1, 6, 8, 11]);
    expect(exchanges.every((exchange) => exchange.rebuilt)).toBe(true);
    expect(exchanges[1].request.base).toBe(exchanges[0].request);
    expect(notices).toEqual([]);
  });

  test('shows counters only, and says so, where a message is not the one that was sent', async () => {
    const { exchanges, logged, notices } = await read(lines(rebuildable()).replace('xxx', 'xyx'));
    expect(exchanges.map((exchange) => exchange.request !== null)).toEqual([true, false, false, true]);
    expect(logged[1].usage.read).toBe(3000);
    expect(notices).toEqual(['2 requests could not be rebuilt from the log, and show counters only.']);
  });

  test('merges sub-agents in time order, from their folder and from beside the log', async () => {
    const project = scratchFolder();
    const main = write(join(project, `${uuid(3)}.jsonl`), logs.shortClaudeLog(3, 3));
    const folder = join(project, uuid(3), 'subagents');
    write(join(folder, 'agent-new.jsonl'), logs.shortClaudeLog(3, 2, { agentId: 'new', from: 5 }));
    write(join(folder, 'agent-new.meta.json'), '{"description":"Check the cart"}');
    write(join(project, 'agent-old.jsonl'), logs.shortClaudeLog(3, 1, { agentId: 'old', from: 7, prompt: 'Look' }));
    write(join(project, 'agent-other.jsonl'), logs.shortClaudeLog(4, 1, { agentId: 'other' }));
    const { exchanges, logged } = await readSource(main);
    expect(starts(exchanges)).toEqual([0, 5, 7, 10, 15, 20]);
    expect(logged.map((one) => one.threadName)).toEqual([
      undefined,
      'Check the cart',
      'Look',
      undefined,
      'Check the cart',
      undefined,
    ]);
    const found = await readSources([project]);
    expect(found.map((one) => one.exchanges.length).sort()).toEqual([1, 6]);
  });

  test('keeps apart the sub-agents that old versions wrote into the main file', async () => {
    const log = claudeLog(5);
    const side = (row, id, parentUuid) => ({ ...row, isSidechain: true, uuid: id, parentUuid });
    const { logged } = await read([
      ...logs.shortClaudeLog(5, 1),
      side(log.user(3, 'One'), 'a', null),
      side(log.user(3, 'Two'), 'b', null),
      side(log.reply(4, 'msg_b', anthropicUsage(0, 10))[0], 'b2', 'b'),
      side(log.reply(5, 'msg_a', anthropicUsage(0, 10))[0], 'a2', 'a'),
    ]);
    expect(logged.map((one) => one.threadId)).toEqual([undefined, 'b', 'a']);
  });

  test('counts the replies that a resumed session repeats in the first file alone', async () => {
    const project = scratchFolder();
    write(join(project, `${uuid(6)}.jsonl`), logs.shortClaudeLog(6, 2));
    write(join(project, `${uuid(7)}.jsonl`), [
      ...logs.shortClaudeLog(6, 2),
      ...logs.shortClaudeLog(7, 1, { from: 60 }),
    ]);
    const [original, resumed] = await readSources([project]);
    expect(original.exchanges).toHaveLength(2);
    expect(resumed.exchanges).toMatchObject([{ entry: 2, logged: { replyId: 'msg_7_0' } }]);
    expect(resumed.source.notices).toEqual([
      'Left out 2 requests that another log holds too.',
      expect.stringMatching(/^1 request shows counters only/),
    ]);
  });

  test('adds a tool call to a reply that was handed over before its last row', async () => {
    const log = claudeLog(8);
    const [words, call] = log.reply(2, 'msg_a', anthropicUsage(0, 9000), [text('Wait.'), bash('make')]);
    const { source, logged } = await read([log.user(0, 'Build'), words]);
    appendFileSync(source.path, lines([call]));
    expect(await drain(source)).toEqual([]);
    expect(logged[0].toolCalls).toEqual([{ name: 'Bash', detail: 'make' }]);
  });
});

describe('Codex', () => {
  const call = (seconds: number) =>
    codexRow(seconds, 'response_item', { type: 'function_call', name: 'shell', arguments: '{"cmd":"npm test"}' });
  const output = (seconds: number) =>
    codexRow(seconds, 'response_item', { type: 'function_call_output', output: 'ok' });
  const counted = (seconds: number, total: number, input: number, cached = 0) =>
    codexRow(seconds, 'event_msg', {
      type: 'token_count',
      info: { total_token_usage: codexUsage(total, 0), last_token_usage: codexUsage(input, cached) },
    });
  const record = (seconds: number, id: string, input: number, thread = 'main') =>
    codexRow(seconds, 'token_usage_record', { thread_id: thread, response_id: id, usage: codexUsage(input, 8960) });

  test('reads usage records, and not the running totals that repeat them', async () => {
    const script = 'await tools.exec_command({cmd: "cat a.js"})';
    const { source, exchanges, logged } = await read([
      ...logs.shortCodexLog('main'),
      counted(4, 9000, 9000),
      codexSays(30, 'user', 'More'),
      codexRow(33, 'response_item', { type: 'custom_tool_call', name: 'exec', input: script }),
      record(34, 'resp_2', 9500),
      output(90),
      codexRow(95, 'compacted', { message: '' }),
      record(99, 'resp_3', 9100),
    ]);
    expect(source.title).toBe('Add a tax column');
    expect(starts(exchanges)).toEqual([1, 30, 95]);
    expect(logged).toMatchObject([
      { model: 'gpt-5.5', usage: { prompt: 9000, read: 0, write: null } },
      { usage: { prompt: 9500, read: 8960 }, toolCalls: [{ name: 'exec', detail: 'cat a.js' }], compacted: false },
      { compacted: true },
    ]);
  });

  const opening = logs.shortCodexLog('main').slice(0, 4);
  test.for([
    [
      'before its items',
      [counted(5, 9000, 9000), call(5), output(60), counted(60, 9000, 9000), counted(65, 18_500, 9500)],
    ],
    [
      'after its tools',
      [call(5), output(60), counted(60, 9000, 9000), codexSays(65, 'assistant', 'Done'), counted(65, 18_500, 9500)],
    ],
  ])('reads older logs, which count a reply %s', async ([, rows]) => {
    const { exchanges, logged } = await read([...opening, ...rows]);
    expect(starts(exchanges)).toEqual([1, 60]);
    expect(exchanges[0].endedAt).toBe(LOOP_START + 5000);
    expect(logged.map((one) => one.toolCalls)).toEqual([[{ name: 'shell', detail: 'npm test' }], []]);
  });

  test('counts the usage that a fork replays once', async () => {
    const folder = scratchFolder();
    const history = [...opening, counted(5, 9000, 9000)];
    write(join(folder, 'a.jsonl'), history);
    write(join(folder, 'b.jsonl'), [
      codexRow(50, 'session_meta', { id: 'fork', forked_from_id: 'main' }),
      ...history,
      counted(55, 18_500, 9500),
    ]);
    const found = await readSources([folder]);
    expect(found.map(({ exchanges }) => exchanges.map((one) => one.logged.usage.prompt))).toEqual([[9000], [9500]]);
  });

  test("finds a sub-agent's rollout in a later day's folder", async () => {
    const sessions = scratchFolder();
    const rollout = (day: string, id: string) =>
      join(sessions, ...day.split('-'), `rollout-${day}T10-00-00-${id}.jsonl`);
    const main = write(rollout('2025-01-31', 'main'), logs.shortCodexLog('main'));
    const source = { subagent: { thread_spawn: { parent_thread_id: 'main', agent_nickname: 'Judge' } } };
    write(rollout('2025-02-01', 'child'), [
      ...logs.shortCodexLog('child', { source, from: 9 }),
      record(20, 'resp_replayed', 100),
    ]);
    write(rollout('2025-02-01', 'other'), logs.shortCodexLog('other'));
    const { logged } = await readSource(main);
    expect(logged).toMatchObject([
      { threadId: undefined },
      { threadId: 'child', threadName: 'Judge', sessionId: 'main' },
    ]);
  });
});

describe('Gemini CLI', () => {
  const toolCalls = [{ name: 'read_file', args: { file_path: 'a.js' }, timestamp: at(40) }];
  const [header, prompt] = logs.shortGeminiLog('s1');
  const first = logs.geminiReply(4, 'g1', 8000, 0, { toolCalls });
  const second = logs.geminiReply(44, 'g2', 8500, 7900);

  test.for([
    [
      'rows that repeat',
      lines([
        header,
        prompt,
        { ...first, tokens: null, toolCalls: [] },
        { ...first, toolCalls: [] },
        { $set: { lastUpdated: at(4) } },
        first,
        second,
      ]),
    ],
    ['one document', JSON.stringify({ ...header, messages: [prompt, first, second] }, null, 2)],
  ])('reads %s', async ([, content]) => {
    const { source, exchanges, logged } = await read(content);
    expect(source).toMatchObject({ format: 'Gemini CLI log', title: 'Explain the stock rules', notices: [] });
    expect(starts(exchanges)).toEqual([1, 40]);
    expect(logged).toMatchObject([
      { toolCalls: [{ name: 'read_file', detail: 'a.js' }] },
      { usage: { prompt: 8500, read: 7900, write: null, output: 25 } },
    ]);
  });

  test('takes a state snapshot for a compaction, and the folder beside the log for its sub-agents', async () => {
    const chats = scratchFolder();
    const snapshot = { id: 'u2', timestamp: at(42), type: 'user', content: [{ text: '<state_snapshot>…' }] };
    const main = write(join(chats, 'session-1.jsonl'), [header, prompt, first, snapshot, second]);
    write(join(chats, 's1', 'helper.jsonl'), [
      { ...header, sessionId: 'helper', kind: 'subagent' },
      logs.geminiReply(20, 'h1', 900, 0),
    ]);
    const { logged } = await readSource(main);
    expect(logged).toMatchObject([{ compacted: false }, { threadId: 'helper' }, { compacted: true }]);
  });
});

test('pi: adds up the prompt, and keeps aborted and failed requests', async () => {
  const { source, exchanges, logged } = await read([
    ...logs.shortPiLog('p1'),
    logs.piReply(10, { input: 0, output: 0 }, { stopReason: 'aborted' }),
    { type: 'compaction', timestamp: at(15) },
    logs.piReply(20, { input: 0 }, { stopReason: 'error' }),
    logs.piReply(30, { cacheRead: 2000, cacheWrite: 300, cacheWrite1h: 100 }),
    logs.piReply(40, { input: 500, cacheRead: 1024 }, { api: 'openai-codex-responses' }),
    { type: 'session_info', name: 'Renaming' },
  ]);
  expect(source.title).toBe('Renaming');
  expect(starts(exchanges)).toEqual([1, 10, 20, 30, 40]);
  expect(exchanges.slice(1, 3)).toMatchObject([{ cutOff: 'client', logged: { usage: null } }, { status: null }]);
  const writes = [
    { ttlMs: 3_600_000, tokens: 100 },
    { ttlMs: 300_000, tokens: 200 },
  ];
  expect(logged.slice(3)).toMatchObject([
    { compacted: true, usage: { prompt: 2303, read: 2000, write: 300, writes } },
    { dialect: 'openai-responses', usage: { prompt: 1524, write: null } },
  ]);
});
