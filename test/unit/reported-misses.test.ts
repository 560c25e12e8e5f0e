// Each test is one mechanism that people have reported in public.
import { describe, expect, test } from 'vitest';
import { explainTurn } from '../../src/core/analysis/explain.js';
import { LOOP_START } from '../support/loop.js';
import {
  assistant,
  chat,
  chatReply,
  claude,
  claudeReply,
  history,
  lastTurn,
  MARK,
  markLast,
  play,
  step,
  SYSTEM,
  text,
  tool,
  TOOLS,
  user,
  words,
} from '../support/traffic.js';

const warm = [claude(1), claudeReply(0, 3000)];
const after = (request, reply, more?) => lastTurn([warm, [request, reply, more]]);
const billing = (value) => text(`x-anthropic-billing-header: cc_version=2.1.9; cch=${value};`);
const withBilling = (steps, value) => claude(steps, { system: [billing(value), text(SYSTEM, MARK)] });

describe('a change in the request', () => {
  test('a billing line breaks a gateway, and not Anthropic', () => {
    const rows = (read) => [
      [withBilling(1, 'a1f3c'), claudeReply(0, 3000)],
      [withBilling(2, '77b0e'), claudeReply(read, 4000 - read)],
    ];
    const url = 'https://gateway.example/v1/messages';
    expect(lastTurn(rows(0), { url })).toMatchObject({ cause: 'volatile-text', change: { path: 'system[0]' } });
    expect(lastTurn(rows(3000))).toMatchObject({ verdict: 'hit', change: null });
    expect(lastTurn(rows(0))).toMatchObject({ cause: 'unexplained', change: null });
  });

  test.each([
    ['Now: 2027-01-02T09:00:01Z', 'Now: 2027-01-02T09:00:07Z', 'volatile-text', 'timestamp'],
    ['Today is Friday, January 1', 'Today is Saturday, January 2', 'volatile-text', 'date'],
    ['Run 0b9e7f52-3c1d-4a6b-9f00-1234567890ab', 'Run d41f0c77-aaaa-4bbb-8ccc-fedcba987654', 'volatile-text', 'id'],
    ['You have 9 steps left', 'You have 12 steps left', 'volatile-text', 'counter'],
    ['Be brief.', 'Be brief. ', 'whitespace', 'whitespace'],
    ['Be brief.', 'Be\u00a0brief.\u200b', 'whitespace', 'whitespace'],
    ['You are the Ask agent.', 'You are the Edit agent.', 'system-changed', 'system changed'],
  ])('system text %j becomes %j', (before, now, cause, label) => {
    const request = (steps, line) => claude(steps, { system: [text(`${SYSTEM}\n${line}\nEnd.`, MARK)] });
    const turn = lastTurn([
      [request(1, before), claudeReply(0, 3000)],
      [request(2, now), claudeReply(0, 4000)],
    ]);
    expect(turn).toMatchObject({
      verdict: 'miss',
      cause,
      change: { label, path: 'system[0].text', before, after: now },
    });
  });

  test('a gateway hoists a late system message to the front', () => {
    const turn = after(claude(2, { system: [text(SYSTEM), text('Use tabs.', MARK)] }), claudeReply(0, 4000));
    expect(turn).toMatchObject({ cause: 'system-changed', change: { path: 'system[1]' } });
  });

  test("a late developer message joins Gemini's system instruction", () => {
    const request = (parts, contents) => ({ systemInstruction: { parts }, contents });
    const reply = (promptTokenCount) => ({ usageMetadata: { promptTokenCount } });
    const question = { role: 'user', parts: [{ text: words(5000) }] };
    const more = [
      question,
      { role: 'model', parts: [{ text: 'Yes.' }] },
      { role: 'user', parts: [{ text: 'Go on.' }] },
    ];
    const url = 'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent';
    const turn = lastTurn(
      [
        [request([{ text: SYSTEM }], [question]), reply(6500)],
        [request([{ text: SYSTEM }, { text: 'Plan first.' }], more), reply(6520)],
      ],
      { url },
    );
    expect(turn).toMatchObject({ cause: 'system-changed', change: { path: 'systemInstruction.parts[1]' } });
  });

  test('hook text beside a tool result is reshaped on the next turn', () => {
    const [task, call, result] = history(1);
    const first = claude(1, { messages: [task, call, user(...result.content, '<hook>Lint passed.</hook>')] });
    const folded = user({ ...result.content[0], content: `${result.content[0].content}\nLint passed.` });
    const turn = lastTurn([
      [first, claudeReply(0, 3000)],
      [claude(2, { messages: [task, call, folded, ...step(1)] }), claudeReply(2000, 2000)],
    ]);
    expect(turn).toMatchObject({ cause: 'history-edited' });
    expect(turn.change.path).toMatch(/^messages\[2\]\.content\[0\]/);
  });

  test('a filler that carries the marker is not kept', () => {
    const withFiller = (steps) =>
      claude(steps, { messages: history(steps).with(-1, user(...history(steps).at(-1).content, '\n')) });
    const turn = lastTurn([
      [withFiller(1), claudeReply(0, 3000)],
      [withFiller(2), claudeReply(2000, 2000)],
    ]);
    expect(turn.cause).toBe('history-edited');
    expect(explainTurn(turn).fix).toContain('put the marker in front');
  });

  test('thinking blocks are stripped from the history', () => {
    const [task, call, result] = history(1);
    const thought = assistant({ type: 'thinking', thinking: 'Read it first.', signature: 'c2ln' }, ...call.content);
    const turn = lastTurn([
      [claude(1, { messages: [task, thought, result] }), claudeReply(0, 3000)],
      [claude(2), claudeReply(2000, 2000)],
    ]);
    expect(turn).toMatchObject({
      cause: 'history-edited',
      change: { summary: expect.stringContaining('1 thinking block') },
    });
  });

  test('old tool results are pruned', () => {
    const pruned = history(4).with(2, user({ type: 'tool_result', tool_use_id: 'toolu_0', content: '[pruned]' }));
    const turn = lastTurn([
      [claude(3), claudeReply(0, 5000)],
      [claude(4, { messages: pruned }), claudeReply(2000, 3000)],
    ]);
    expect(turn).toMatchObject({
      cause: 'history-edited',
      change: { path: 'messages[2].content[0].content', after: expect.stringContaining('[pruned]') },
    });
  });

  test('the tool list in the first message shrinks on resume', () => {
    const request = (steps, names) =>
      claude(steps, { messages: history(steps, `Deferred tools:\n${names.join('\n')}`) });
    const turn = lastTurn([
      [request(1, ['one', 'two']), claudeReply(0, 3000)],
      [request(2, ['one']), claudeReply(2000, 2000)],
    ]);
    expect(turn).toMatchObject({ cause: 'history-edited', change: { path: 'messages[0].content[0].text' } });
  });

  test('a window slides', () => {
    const slid = [user('Fix the build.'), ...step(1), ...step(2)];
    const turn = lastTurn([
      [claude(2), claudeReply(0, 4000)],
      [claude(2, { messages: slid }), claudeReply(2000, 2000)],
    ]);
    expect(turn).toMatchObject({ cause: 'history-truncated', change: { summary: '2 earlier messages were dropped' } });
  });

  test('tools come out of a hash map', () => {
    const turn = lastTurn([
      [chat(1), chatReply(3000, 0)],
      [chat(2, { tools: TOOLS.toReversed() }), chatReply(4000, 0)],
    ]);
    expect(turn).toMatchObject({
      cause: 'tools-reordered',
      change: { summary: 'the tools Search and Read swapped places' },
    });
  });

  test("a schema's keys change order", () => {
    const reordered = tool('Read', { limit: { type: 'number' }, path: { type: 'string' } });
    const turn = after(claude(2, { tools: [reordered, TOOLS[1]] }), claudeReply(0, 4000));
    expect(turn).toMatchObject({ cause: 'key-order', change: { path: 'tools[0].input_schema.properties' } });
    expect(turn.change.summary).toContain('"limit" moved in front of "path"');
  });

  test('forcing a tool cuts the list down to it', () => {
    const turn = after(
      claude(2, { tools: [TOOLS[0]], tool_choice: { type: 'tool', name: 'Read' } }),
      claudeReply(0, 3750),
    );
    expect(turn.changes.map(({ kind }) => kind)).toEqual(['tools-changed', 'params-changed']);
    expect(turn.change.summary).toBe('the tool Search was removed');
  });

  test("an MCP server's tools arrive late", () => {
    const turn = after(
      claude(2, { tools: [...TOOLS, tool('mcp__jira__list'), tool('mcp__jira__get')] }),
      claudeReply(0, 4500),
    );
    expect(turn.change).toMatchObject({ path: 'tools[2]', summary: '2 tools of the MCP server jira were added' });
  });

  test('a review fork sends fewer tools, and the main thread goes on unharmed', () => {
    const review = claude(1, {
      tools: [TOOLS[0]],
      messages: [...history(1), assistant('Done.'), user('Review the above.')],
    });
    const { turns } = play([warm, [review, claudeReply(0, 2800)], [claude(2), claudeReply(3000, 1000)]]);
    expect(turns.map(({ cause, parent }) => [cause, parent?.index])).toEqual([
      [null, undefined],
      ['tools-changed', 0],
      [null, 0],
    ]);
  });

  test('only the effort changes', () => {
    const turn = after(claude(2, { output_config: { effort: 'low' } }), claudeReply(2000, 2000));
    expect(turn).toMatchObject({ cause: 'params-changed', change: { path: 'output_config.effort', after: 'low' } });
  });

  test('a timestamp does not hide a reorder', () => {
    const request = (steps, tools) => claude(steps, { tools, system: [text(`${SYSTEM} 09:00:0${steps}`, MARK)] });
    const turn = lastTurn([
      [request(1, TOOLS), claudeReply(0, 3000)],
      [request(2, TOOLS.toReversed()), claudeReply(0, 4000)],
    ]);
    expect(turn.changes.map(({ kind }) => kind)).toEqual(['tools-reordered', 'volatile-text']);
  });
});

describe('no change in the prompt', () => {
  const unmarked = (steps) => ({ ...claude(steps), system: SYSTEM, messages: history(steps) });
  const nothing = (input_tokens) => claudeReply(0, 0, {}, { input_tokens });

  test('no marker is ever sent', () => {
    const { turns } = play([
      [unmarked(1), nothing(3000)],
      [unmarked(2), nothing(4000)],
    ]);
    expect(turns.map(({ cause }) => cause)).toEqual([null, 'no-breakpoint']);
    expect(turns[0].warnings.map(({ kind }) => kind)).toEqual(['no-marker']);
  });

  test('a source that leaves markers and writes out is not blamed for them', () => {
    const model = 'claude-sonnet-4-6';
    const row = (steps, read) => {
      const usage = { prompt: 2003 + 1000 * steps, read, write: null, output: 10 };
      return [
        chat(steps, { model }),
        '',
        { url: '', logged: { dialect: 'openai-chat', model, usage, markersUnknown: true } },
      ];
    };
    const { turns } = play([row(1, 0), row(2, 3000), row(3, 4000), row(4, 0)]);
    expect(turns.map(({ verdict, cause }) => cause ?? verdict)).toEqual(['cold', 'hit', 'hit', 'unexplained']);
    expect(turns.flatMap(({ warnings, breakpoints }) => [...warnings, ...breakpoints])).toEqual([]);
  });

  test('markers stop being sent', () => {
    expect(after(unmarked(2), nothing(4000)).cause).toBe('no-breakpoint');
  });

  test('a gateway drops the markers', () => {
    const turn = lastTurn([
      [claude(1), nothing(3000)],
      [claude(2), nothing(4000)],
    ]);
    expect(turn.cause).toBe('unexplained');
    expect(explainTurn(turn).fix).toContain('passes cache_control on');
  });

  test('the marker moves back to the system prompt', () => {
    expect(after({ ...claude(2), messages: history(2) }, claudeReply(2000, 0, {}, { input_tokens: 2000 })).cause).toBe(
      'breakpoint-misplaced',
    );
  });

  test('markers freeze the cache at the system prompt', () => {
    const frozen = (steps) => [
      { ...claude(steps), messages: history(steps) },
      claudeReply(2000, 0, {}, { input_tokens: steps * 1000 }),
    ];
    expect(lastTurn([frozen(2), frozen(3)]).warnings.map(({ kind }) => kind)).toEqual(['history-uncached']);
  });

  test('parallel tools pass the lookback on Bedrock, and count as two positions at Anthropic', () => {
    const calls = Array.from({ length: 18 }, (_, index) => step(index + 1));
    const wide = [
      ...history(1),
      assistant(...calls.map(([call]) => call.content[0])),
      user(...calls.map(([, result]) => result.content[0])),
    ];
    const rows = [warm, [claude(2, { messages: wide }), claudeReply(2000, 19_000)]];
    const url = 'https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-sonnet-4-6/invoke';
    expect(lastTurn(rows, { url })).toMatchObject({ cause: 'lookback' });
    expect(lastTurn(rows)).toMatchObject({ cause: 'unexplained', predictedRead: 3000 });
  });

  test('siblings part where no marker stands', () => {
    const sibling = (name) => ({
      ...claude(0),
      system: SYSTEM,
      messages: markLast([user(`Check the ${name} module, and say what it does.`)]),
    });
    expect(
      lastTurn([
        [sibling('cart'), claudeReply(0, 2010)],
        [sibling('tax'), claudeReply(0, 2010)],
      ]),
    ).toMatchObject({ parent: null, cause: 'breakpoint-misplaced' });
  });

  test('a fan-out starts before the first reply', () => {
    const worker = (task, at) => [claude(0, { messages: [user(task)] }), claudeReply(0, 2010), { at }];
    const session = play([worker('Check the cart.', 0), worker('Review taxes now.', 0.1)]);
    expect(session.turns.map(({ cause }) => cause)).toEqual([null, 'fan-out']);
    expect(session.findings()[0].savesUsd).toBeGreaterThan(0.005);
  });

  test('a start that is rounded down to the millisecond is no race', () => {
    const first = [...warm, { firstByteAt: LOOP_START + 35.06 }];
    expect(lastTurn([first, [claude(2), claudeReply(0, 4000), { at: 0.035 }]])).toMatchObject({
      cause: 'unexplained',
      predictedRead: 3000,
    });
  });

  test('the hour was asked for, but five minutes were written', () => {
    const hour = { cache_control: { type: 'ephemeral', ttl: '1h' } };
    const request = (steps) => ({
      ...claude(steps),
      system: [text(SYSTEM, hour)],
      messages: markLast(history(steps), hour),
    });
    const written = (tier) =>
      claudeReply(0, 3000, {}, { cache_creation: { [`ephemeral_${tier}_input_tokens`]: 3000 } });
    const rows = (tier) => [
      [request(1), written(tier)],
      [request(2), claudeReply(0, 4000), { at: 400 }],
    ];
    expect(lastTurn(rows('5m'))).toMatchObject({ cause: 'expired', predictedRead: 0 });
    expect(lastTurn(rows('1h'))).toMatchObject({ cause: 'unexplained', predictedRead: 3000 });
  });

  test('a tool call outlives the entry, and a change is shown second', () => {
    const build = { content: [{ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command: 'npm run build' } }] };
    const turn = lastTurn([
      [claude(1), claudeReply(0, 3000, build)],
      [claude(2, { tools: TOOLS.toReversed() }), claudeReply(0, 4000), { at: 372 }],
    ]);
    expect(turn).toMatchObject({ cause: 'expired', expiredForMs: 72_000, change: { kind: 'tools-reordered' } });
    expect(explainTurn(turn).sentence).toContain('in Bash (npm run build)');
  });

  test("the router's upstream varies", () => {
    const url = 'https://openrouter.ai/api/v1/chat/completions';
    const turn = lastTurn(
      [
        [chat(1), chatReply(3000, 0, { provider: 'Azure' })],
        [chat(2), chatReply(4000, 0, { provider: 'OpenAI' })],
      ],
      { url },
    );
    expect(turn).toMatchObject({ cause: 'scope-changed', change: { before: 'Azure', after: 'OpenAI' } });
  });

  test('another account is blamed for a miss, and not for a hit', () => {
    const rows = (read) => [
      [...warm, { account: 'a' }],
      [claude(2), claudeReply(read, 4000 - read), { account: 'b' }],
    ];
    expect(lastTurn(rows(0)).cause).toBe('scope-changed');
    expect(lastTurn(rows(3000))).toMatchObject({ verdict: 'hit', change: null });
  });

  test('the server clears old tool results', () => {
    const cleared = { context_management: { applied_edits: [{ type: 'clear_tool_uses_20250919' }] } };
    expect(after(claude(2), claudeReply(2000, 1000, cleared)).cause).toBe('server-edit');
  });

  test('an engine evicts a prefix, which only its capacity can show', () => {
    const other = chat(3, { system: words(1500, 9), tools: [] });
    const rows = [
      [chat(1), chatReply(3000, 0)],
      [
        { ...other, messages: other.messages.slice(0, 1).concat({ role: 'user', content: words(3000, 7) }) },
        chatReply(4500, 0),
      ],
      [chat(2), chatReply(4000, 0)],
    ];
    const causeWith = (gateway) =>
      lastTurn(rows, {
        url: 'http://gpu:8000/v1/chat/completions',
        settings: { gateways: { 'gpu:8000': { provider: 'vllm', ...gateway } } },
      }).cause;
    expect([{ capacityTokens: 5000 }, { capacityTokens: 50_000 }, {}].map(causeWith)).toEqual([
      'evicted',
      'unexplained',
      'unexplained',
    ]);
  });

  test('what the client cannot see is unexplained, with next steps', () => {
    const { messages, ...rest } = claude(2);
    const envelopeSorted = after({ messages, ...rest }, claudeReply(0, 4000), { at: 1.2 });
    expect(envelopeSorted).toMatchObject({ cause: 'unexplained', change: null });
    expect(explainTurn(envelopeSorted).fix).toMatch(/gateway.*too soon/);
    const template = lastTurn(
      [
        [chat(1), chatReply(3000, 0, { timings: { cache_n: 0 } })],
        [chat(2), chatReply(4000, 2000, { timings: { cache_n: 2000 } })],
      ],
      { url: 'http://127.0.0.1:8080/v1/chat/completions' },
    );
    expect(explainTurn(template).fix).toContain('chat template');
  });
});
