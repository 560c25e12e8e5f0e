import { describe, expect, test } from 'vitest';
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
  user,
  words,
} from '../support/traffic.js';

const parentsOf = (rows, options?) => play(rows, options).turns.map(({ parent }) => parent?.index ?? null);
const any = claudeReply(2000, 1000);
const worker = (name, steps) =>
  claude(steps, {
    messages: [
      user(`Check ${name}.`),
      ...Array.from({ length: steps }, (_, index) => step(index, `${name}${index}`)).flat(),
    ],
  });

describe('parents without ids', () => {
  test('parallel sub-agents on one system prompt', () => {
    const order = [
      ['cart', 0],
      ['tax', 0],
      ['tax', 1],
      ['cart', 1],
      ['cart', 2],
      ['tax', 2],
    ];
    expect(parentsOf(order.map(([name, steps]) => [worker(name, steps), any]))).toEqual([null, null, 1, 0, 3, 2]);
  });

  test('a capture that starts in the middle of two conversations', () => {
    expect(
      parentsOf([
        [worker('cart', 3), any],
        [worker('tax', 3), any],
        [worker('cart', 4), any],
      ]),
    ).toEqual([null, null, 0]);
  });

  test('a capture that misses the first turn of one of two siblings', () => {
    const calling = claudeReply(2000, 10, { content: step(0, 'cart0')[0].content });
    const sibling = (name, steps) =>
      claude(steps, { messages: worker(name, steps).messages.with(0, user(`${name}: ${words(50)}`)) });
    expect(
      parentsOf([
        [sibling('cart', 0), calling],
        [sibling('tax', 1), any],
        [sibling('cart', 1), any],
      ]),
    ).toEqual([null, null, 0]);
  });

  test('a request for a summary is part of a compaction, though no header says so', () => {
    const messages = [
      ...markLast(history(1)),
      ...step(1),
      assistant('Done.'),
      user('Write a summary of the conversation so far.'),
    ];
    const turn = lastTurn([
      [claude(2), claudeReply(0, 4000)],
      [{ ...claude(2), messages }, claudeReply(2000, 1000, {}, { input_tokens: 1020 })],
    ]);
    expect(turn.cause).toBe('compaction');
  });

  test('a title call on the same question', () => {
    const title = { model: 'claude-haiku-4-5', system: 'Write a title.', messages: history(0) };
    const session = play([
      [title, claudeReply(0, 0)],
      [claude(0), claudeReply(0, 2000)],
      [claude(1), any],
    ]);
    expect(session.turns.map(({ parent, thread, verdict }) => [parent?.index, thread.name, verdict])).toEqual([
      [undefined, 'side call', 'cold'],
      [undefined, 'main', 'cold'],
      [1, 'main', 'hit'],
    ]);
  });

  test('a rewind is a fork from where it left', () => {
    const rewound = claude(2, { messages: [...history(1), assistant('Shall I go on?'), user('No, revert.')] });
    const turn = lastTurn([
      [claude(1), claudeReply(0, 3000)],
      [claude(2), claudeReply(3000, 1000)],
      [claude(3), claudeReply(4000, 1000)],
      [rewound, claudeReply(3000, 20)],
    ]);
    expect(turn).toMatchObject({
      parent: { index: 0 },
      verdict: 'hit',
      change: null,
      predictedRead: 3000,
      thread: { kind: 'fork' },
    });
  });

  test('a model switch', () => {
    const turn = lastTurn([
      [claude(1), claudeReply(0, 3000)],
      [claude(2, { model: 'claude-opus-4-8' }), claudeReply(0, 4000)],
    ]);
    expect(turn).toMatchObject({ parent: { index: 0 }, cause: 'model-changed', predictedRead: 0 });
  });

  test('a compaction, which is no waste', () => {
    const compacted = claude(0, { messages: [user(`Summary of the earlier conversation: ${words(100)}`)] });
    const session = play([
      [claude(5), claudeReply(0, 7000)],
      [compacted, claudeReply(2000, 110)],
    ]);
    expect(session.turns[1]).toMatchObject({ parent: { index: 0 }, cause: 'compaction' });
    expect(session.findings()).toMatchObject([{ deliberate: true }]);
    expect(session.totals.avoidableUsd).toBe(0);
  });

  test('a time in the first message', () => {
    const timed = (steps) => [
      claude(steps, { messages: history(steps, `It is 09:00:1${steps}. Fix the build.`) }),
      any,
    ];
    expect(play([0, 1, 2].map(timed)).turns.map(({ change }) => change?.kind)).toEqual([
      undefined,
      'volatile-text',
      'volatile-text',
    ]);
  });

  test('a time behind the last marker is no change', () => {
    const timed = (steps) => ({
      ...claude(steps),
      messages: [...markLast(history(steps)), user(`It is 09:00:1${steps}.`)],
    });
    expect(
      lastTurn([
        [timed(1), claudeReply(0, 3000)],
        [timed(2), claudeReply(3000, 1000)],
      ]),
    ).toMatchObject({ parent: { index: 0 }, verdict: 'hit', change: null, predictedRead: 3000 });
  });
});

describe('parents by ids', () => {
  const as = (session, agent?) => ({
    requestHeaders: { 'x-claude-code-session-id': session, ...(agent && { 'x-claude-code-agent-id': agent }) },
  });

  test('twin sub-agents stay apart', () => {
    const rows = [
      [0, 'a'],
      [0, 'b'],
      [1, 'a'],
      [1, 'b'],
    ].map(([steps, agent]) => [claude(steps), any, as('s', agent)]);
    expect(parentsOf(rows)).toEqual([null, null, 0, 1]);
  });

  test('a resume under a new id continues the history', () => {
    expect(
      parentsOf([
        [claude(2), any, as('old')],
        [claude(3), any, as('new')],
        [claude(0), any, as('third')],
      ]),
    ).toEqual([null, 0, null]);
  });

  test("Codex's empty pre-warm is no prefix to break", () => {
    const head = { model: 'gpt-6.3-astra', type: 'response.create' };
    const reply = (id, input_tokens) => ({
      id,
      output: [],
      usage: { input_tokens, input_tokens_details: { cached_tokens: 0 } },
    });
    const first = {
      ...head,
      previous_response_id: 'resp_0',
      instructions: SYSTEM,
      input: [{ role: 'user', content: 'Go.' }],
    };
    const { turns } = play(
      [
        [{ ...head, generate: false, input: [] }, reply('resp_0', 0)],
        [first, reply('resp_1', 1500)],
      ],
      { url: 'https://api.openai.com/v1/responses' },
    );
    expect(turns.map(({ verdict, cause, changes, warnings }) => [verdict, cause, changes, warnings])).toEqual(
      Array(2).fill(['cold', null, [], []]),
    );
  });

  test('deltas are rebuilt from earlier inputs and outputs', () => {
    const url = 'https://api.openai.com/v1/responses';
    const call = (index) => ({
      type: 'function_call',
      id: `fc_${index}`,
      call_id: `call_${index}`,
      name: 'read',
      arguments: '{}',
    });
    const result = (index) => ({ type: 'function_call_output', call_id: `call_${index}`, output: words(500, index) });
    const reply = (index) => ({
      id: `resp_${index}`,
      output: [call(index)],
      usage: { input_tokens: 2000 + 512 * index, input_tokens_details: { cached_tokens: index && 1408 + 512 * index } },
    });
    const head = { model: 'gpt-5.2', instructions: SYSTEM };
    const task = { role: 'user', content: words(500, 99) };
    const deltas = Array.from({ length: 20 }, (_, index) => ({
      ...head,
      previous_response_id: `resp_${index}`,
      input: [result(index)],
    }));
    const spelledOut = {
      ...head,
      input: [
        task,
        ...Array.from({ length: 21 }, (_, index) => [{ ...call(index), id: undefined }, result(index)]).flat(),
      ],
    };
    const session = play(
      [{ ...head, input: [task] }, ...deltas, spelledOut].map((request, index) => [request, reply(index)]),
      { url },
    );
    expect(session.turns.slice(1).map(({ parent, verdict, change }) => [parent.index, verdict, change])).toEqual(
      session.turns.slice(1).map((_, index) => [index, 'hit', null]),
    );
    const early = session.promptOf(session.turns[2]);
    expect(early.blocks.map(({ type }) => type)).toEqual([
      'text',
      'text',
      'tool_use',
      'tool_result',
      'tool_use',
      'tool_result',
    ]);
    expect([early.locate(2).range, early.locate(5).path]).toEqual([null, 'input[0]']);
  });
});

describe('clocks', () => {
  const expiryOf = (session) =>
    session
      .clocks()
      .flatMap(({ tiers }) => tiers.map(({ expiresAt, tokens }) => [(expiresAt - LOOP_START) / 1000, tokens]));

  test("Anthropic's runs from the start of the request, and a read renews it", () => {
    expect(
      expiryOf(
        play([
          [claude(1), claudeReply(0, 3000)],
          [claude(1), claudeReply(3000, 0), { at: 200 }],
        ]),
      ),
    ).toEqual([[500, 3000]]);
  });

  test('mixed tiers count down apart', () => {
    const request = claude(1, { system: [text(SYSTEM, { cache_control: { ...MARK.cache_control, ttl: '1h' } })] });
    const cache_creation = { ephemeral_1h_input_tokens: 2100, ephemeral_5m_input_tokens: 900 };
    const first = [request, claudeReply(0, 3000, {}, { cache_creation })];
    expect(expiryOf(play([first]))).toEqual([
      [300, 900],
      [3600, 2100],
    ]);
    expect(lastTurn([first, [request, claudeReply(2100, 900), { at: 1000 }]])).toMatchObject({
      cause: 'expired',
      predictedRead: 2100,
      lostTokens: 900,
    });
  });

  test("OpenAI's is a floor, in steps of 128", () => {
    const session = play([
      [chat(1), chatReply(3000, 0)],
      [chat(2), chatReply(4000, 2944)],
      [chat(3), chatReply(5000, 3968), { at: 4000 }],
    ]);
    expect(session.turns.map(({ predictedRead, verdict }) => [predictedRead, verdict])).toEqual([
      [0, 'cold'],
      [2944, 'hit'],
      [0, 'hit'],
    ]);
    expect(session.clocks()[0].promise).toBe('floor');
  });

  test('it says when the prefix is breaking anyway', () => {
    const timed = (steps) => [
      claude(steps, { system: [text(SYSTEM, MARK), text(`09:00:1${steps}`)] }),
      claudeReply(2000, steps * 1000),
    ];
    expect(play([1, 2].map(timed)).clocks()).toMatchObject([{ breaking: true, tokens: 4000, reusableTokens: 2000 }]);
  });

  test("Gemini's explicit cache ends on time, whatever reads it", () => {
    const base = 'https://generativelanguage.googleapis.com/v1beta';
    const made = {
      name: 'cachedContents/abc',
      updateTime: '2020-01-01T00:00:00Z',
      expireTime: '2020-01-01T00:10:00Z',
      usageMetadata: { totalTokenCount: 5000 },
    };
    const use = [
      { cachedContent: made.name, contents: [{ parts: [{ text: 'Hi' }] }] },
      { usageMetadata: { promptTokenCount: 5010, cachedContentTokenCount: 5000 } },
      { at: 100, url: `${base}/models/gemini-2.5-flash:generateContent` },
    ];
    const session = play([[{}, made, { url: `${base}/cachedContents` }], use]);
    expect(session.turns).toMatchObject([{ predictedRead: 5000 }]);
    expect(expiryOf(session)).toEqual([[600, 5000]]);
  });
});

describe('layers', () => {
  const layersOf = (request, settings?) => lastTurn([[request, claudeReply(0, 3997)]], { settings });

  test('begin inside a block, and add up to the reported prompt', () => {
    const system = [
      text(`${words(1000)}\n<env>\n${words(200)}\n</env>\nInstructions from: AGENTS.md\n${words(800)}`, MARK),
    ];
    const { layers, warnings } = layersOf(claude(1, { system }));
    expect(layers.filter(({ tokens }) => tokens > 5).map(({ layer }) => layer)).toEqual([1, 3, 2, 4]);
    expect(layers.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(4000);
    expect(warnings.map(({ kind }) => kind)).toEqual(['layer-order']);
  });

  test('a change is in the layer of its own line, however much is escaped in front of it', () => {
    const request = (steps) =>
      claude(steps, { system: [text(`${'"→"\n'.repeat(900)}Current time: 09:00:0${steps}\nBe brief.`, MARK)] });
    const turn = lastTurn([
      [request(1), claudeReply(0, 3000)],
      [request(2), claudeReply(0, 4000)],
    ]);
    expect(turn.change).toMatchObject({ label: 'timestamp', layer: 3 });
  });

  test('a setting adds patterns', () => {
    const request = claude(1, { system: [text(`${SYSTEM}\n## Team rules\n${words(500)}`, MARK)] });
    expect(
      layersOf(request, { layerPatterns: [{ layer: 2, pattern: '^## Team rules' }] }).layers.map(({ layer }) => layer),
    ).toEqual([1, 2, 4]);
  });

  test('an opening that conversations share is project context', () => {
    const opening = (task, steps = 0) => [
      claude(steps, { messages: history(steps).with(0, user(words(900, 3), task)) }),
      claudeReply(2000 + 1000 * steps, 1000),
    ];
    const { turns } = play([
      opening('Fix the cart.'),
      opening('Explain the taxes to me.'),
      opening('Explain the taxes to me.', 1),
    ]);
    expect(turns.map(({ layers }) => layers.map(({ layer }) => layer))).toEqual([
      [1, 4],
      [1, 2, 4],
      [1, 2, 4],
    ]);
  });

  test('base64 is not text', () => {
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'QUJD'.repeat(500_000) } };
    const [instructions] = layersOf(claude(0, { messages: [user(image, 'What is this?')] })).layers;
    expect(instructions.tokens).toBeGreaterThan(2000);
  });

  test('one request alone warns of a time and of a short prefix', () => {
    const { warnings } = lastTurn([
      [
        { ...claude(0), tools: [], system: [text('Now: 2027-01-02 09:00:00', MARK)] },
        claudeReply(0, 0, {}, { input_tokens: 30 }),
      ],
    ]);
    expect(warnings.map(({ kind }) => kind)).toEqual(['marker-below-minimum', 'volatile-before-breakpoint']);
  });
});
