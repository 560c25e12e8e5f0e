import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Session } from '../../src/core/analysis/session.js';
import { Body } from '../../src/core/bytes/body.js';
import { estimate } from '../../src/core/whatif/estimate.js';
import { findOffer, modelNames } from '../../src/core/whatif/models.js';
import { whatIf } from '../../src/core/whatif/what-if.js';
import { workloadOf } from '../../src/core/whatif/workload.js';
import { analyse } from '../../src/inspector/analyse.js';
import { openSource } from '../../src/sources/open.js';
import { agentLoop, LOOP_START, prose } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, stamped, type Step } from '../support/scripted-session.js';

const MINUTE = 60_000;
/** Sonnet 4.6, in dollars per token. */
const [INPUT, READ, WRITE, LONG_WRITE, OUTPUT] = [3e-6, 0.3e-6, 3.75e-6, 6e-6, 15e-6];

const policy = (answers, id) => answers.policies.find((one) => one.id === id);
const exchange = (entry, startedAt, more) => ({
  file: 'session',
  entry,
  method: 'POST',
  url: 'https://api.anthropic.com/v1/messages',
  requestHeaders: {},
  request: null,
  status: 200,
  responseHeaders: {},
  response: Buffer.alloc(0),
  startedAt,
  firstByteAt: null,
  endedAt: null,
  ...more,
});

async function recorded(turns: number, stepOf: (turn: number) => Step = () => ({})) {
  const file = join(scratchFolder(), 'session.warmtrace');
  const next = scriptedSession(file);
  for (let turn = 0; turn < turns; turn++) next(stepOf(turn));
  return analyse(await openSource(file));
}

/** A log without bodies. Each row is minutes from the start, prompt tokens and tokens read. */
function logged(rows, { model = 'claude-sonnet-4-6', ttlMs = 5 * MINUTE, settings = {} } = {}) {
  const session = new Session(settings);
  rows.forEach(([minutes, prompt, read], entry) => {
    const usage = { prompt, read, write: prompt - read, output: 100, writes: [{ ttlMs, tokens: prompt - read }] };
    const logged = { dialect: 'anthropic', model, usage, sessionId: 'one' };
    session.add(exchange(entry, LOOP_START + minutes * MINUTE, { url: '', logged }));
  });
  return session;
}

describe('on counters and times alone', () => {
  // One gap of 12 minutes.
  const expiring = [
    [0, 10_000, 0],
    [1, 20_000, 10_000],
    [13, 30_000, 0],
    [14, 40_000, 30_000],
  ];

  test('each policy costs what the price list says', () => {
    const answers = whatIf(logged(expiring));
    const expected = {
      'no-caching': 100_000 * INPUT,
      'as-ran': 60_000 * WRITE + 40_000 * READ,
      'short-ttl': 60_000 * WRITE + 40_000 * READ,
      'long-ttl': 40_000 * LONG_WRITE + 60_000 * READ,
      'keep-warm': 40_000 * WRITE + (60_000 + 2 * 20_000) * READ,
    };
    for (const [id, usd] of Object.entries(expected)) {
      expect(policy(answers, id).inputUsd, id).toBeCloseTo(usd, 9);
      expect(policy(answers, id).costUsd, id).toBeCloseTo(usd + 400 * OUTPUT, 9);
    }
    const costs = answers.policies.map(({ costUsd }) => costUsd.toFixed(6));
    expect(costs).toEqual(costs.toSorted());
    expect(answers.recommendation.policy).toBe('keep-warm');
    expect(answers.reproduction).toMatchObject({ turns: 4, matched: 4, doubtful: false });
    expect(answers.cumulative.ideal.at(-1)).toBeCloseTo(40_000 * WRITE + 60_000 * READ, 9);
    expect(answers.skipped).toContainEqual({
      titles: expect.arrayContaining(['Best four breakpoints']),
      reason: 'The log keeps no request bodies.',
    });
  });

  test('keeping warm through a night is paid for up to the break-even, and misses anyway', () => {
    const answers = whatIf(logged([expiring[0], [600, 20_000, 0]]));
    expect(policy(answers, 'keep-warm').savesUsd).toBeCloseTo(-11 * 10_000 * READ, 9);
    expect(answers.recommendation.policy).toBe('no-caching');
  });

  test('a session on the long tier would have lost its gap on the short one', () => {
    const answers = whatIf(logged(expiring.with(2, [13, 30_000, 20_001]), { ttlMs: 60 * MINUTE }));
    expect(policy(answers, 'short-ttl').readTokens).toBe(40_000);
  });

  test('a miss of no known cause counts against the model, and no policy claims to fix it', () => {
    const answers = whatIf(logged([expiring[0], expiring[1], [2, 30_000, 0], [3, 40_000, 30_000]]));
    expect(answers.reproduction).toMatchObject({ matched: 3, worstTurn: 2, simulatedRead: 40_000 });
    expect(answers.recommendation).toMatchObject({ policy: 'as-ran', sentence: expect.stringContaining('$0.069') });
    expect(policy(answers, 'findings-fixed').savesUsd).toBe(0);
  });

  test('another model brings its own prices and lifetime', () => {
    const on = (model) => policy(whatIf(logged(expiring), { offer: findOffer(model) }), 'other-model');
    expect(on('claude-haiku-4-5').costUsd).toBeCloseTo((60_000 * WRITE + 40_000 * READ + 400 * OUTPUT) / 3, 9);
    // 30 minutes outlast the gap, and reads come in steps of 128.
    expect(on('gpt-5.2').readTokens).toBe(9984 + 19_968 + 29_952);
  });

  test('an unknown price stays unknown until a setting gives it', () => {
    const answers = whatIf(logged(expiring, { model: 'claude-in-house' }));
    expect(answers.policies.map(({ costUsd, savesUsd }) => costUsd ?? savesUsd)).toEqual(
      answers.policies.map(() => null),
    );
    expect([answers.cumulative.unit, answers.breakEvens, policy(answers, 'as-ran').figure]).toEqual([
      'tokens',
      [],
      '60.0k',
    ]);
    const settings = { prices: { 'claude-in-house': { input: 1, output: 0 } } };
    expect(policy(whatIf(logged(expiring, { model: 'claude-in-house', settings })), 'no-caching').costUsd).toBeCloseTo(
      0.1,
    );
  });

  test('counters that are coarser than the rules, or count no writes, are replayed as they were billed', () => {
    const session = new Session();
    [
      [10_000, 0],
      [20_000, 9900],
      [30_000, 19_900],
    ].forEach(([prompt, read], entry) => {
      const logged = {
        dialect: 'openai-responses',
        model: 'gpt-5.6-sol',
        usage: { prompt, read, write: 0, output: 0 },
      };
      session.add(exchange(entry, LOOP_START + entry * MINUTE, { url: '', logged }));
    });
    expect(policy(whatIf(session), 'as-ran')).toMatchObject({
      readTokens: 29_800,
      costUsd: expect.closeTo(session.totals.costUsd, 9),
    });
  });

  test('break-evens', () => {
    const { breakEvens } = whatIf(logged(expiring));
    // 30,000 tokens of history become 3,000: that costs $0.06735 once and saves $0.0081 a turn.
    expect(breakEvens.map(({ figure }) => figure)).toEqual(['1 read', '2 reads', '54 min 30 s', '9 turns']);
  });
});

describe('with bodies', () => {
  const tokensOf = (session) => session.turns.map((turn) => turn.footprint.points.at(-1).tokens);

  test('a healthy loop is left alone, and caching less of it costs more', async () => {
    const session = await recorded(12);
    const answers = whatIf(session);
    expect(answers.recommendation.policy).toBe('as-ran');
    expect(policy(answers, 'as-ran').costUsd).toBeCloseTo(session.totals.costUsd, 9);
    const reads = ['system-only', 'no-tool-results', 'full-context'].map((id) => policy(answers, id).readTokens);
    expect(reads[0] / 11 / tokensOf(session)[0]).toBeCloseTo(1, 1);
    expect(reads[1]).toBeGreaterThan(reads[0]);
    expect(reads[1]).toBeLessThan(reads[2] * 0.85);
    expect(reads[2]).toBe(session.totals.read);
    expect(policy(answers, 'best-breakpoints').savesUsd).toBe(0);
  });

  test('with its timestamp fixed a loop costs what the healthy one does', async () => {
    const answers = whatIf(
      await recorded(12, (turn) => ({ edit: stamped(`2027-01-02T09:00:${10 + turn}Z`), read: 0 })),
    );
    expect(answers.recommendation.policy).toBe('findings-fixed');
    expect(policy(answers, 'findings-fixed').costUsd / (await recorded(12)).totals.costUsd).toBeCloseTo(1, 2);
    expect(policy(answers, 'best-breakpoints').detail).toBe('Mark each request after the tools, for 5 min.');
  });

  test('the best breakpoint goes in front of a last message that is never sent again', async () => {
    const reminder = (turn) => (request) => {
      const { content } = request.messages.at(-1);
      content.push({ type: 'text', text: `Step ${turn} of the plan.`, cache_control: content[0].cache_control });
      delete content[0].cache_control;
    };
    const session = await recorded(12, (turn) => ({ edit: reminder(turn), read: turn && 10_500 }));
    const best = policy(whatIf(session), 'best-breakpoints');
    expect(best.detail).toContain('before the first block that keeps changing');
    expect(best.readTokens / (await recorded(12)).totals.read).toBeCloseTo(1, 1);
  });

  test('staggering lets a fan-out read what its first request wrote', () => {
    const session = new Session();
    for (let seed = 0; seed < 4; seed++) {
      const [request] = agentLoop({ turns: 1, seed });
      const usage = {
        input_tokens: 3,
        cache_read_input_tokens: 0,
        cache_creation_input_tokens: 10_000,
        output_tokens: 1,
      };
      const response = Buffer.from(JSON.stringify({ type: 'message', content: [], usage }));
      const times = { firstByteAt: LOOP_START + 900, endedAt: LOOP_START + 1000 };
      session.add(
        exchange(seed, LOOP_START + seed, {
          request: Body.of(Buffer.from(JSON.stringify(request))),
          response,
          ...times,
        }),
      );
    }
    const answers = whatIf(session);
    expect(policy(answers, 'as-ran').readTokens).toBe(0);
    expect(policy(answers, 'staggered').readTokens / 30_000).toBeCloseTo(1, 1);
    expect(workloadOf(session).map((one) => [one.sharedTokens > 9000, one.waitsWithPrevious])).toEqual([
      [false, false],
      ...Array(3).fill([true, true]),
    ]);
  });

  test('the fit finds the speed of prefill, and what the miss cost in time', async () => {
    const session = await recorded(8, (turn) => (turn === 5 ? { afterMs: 6 * MINUTE, read: 0 } : {}));
    const { fit, phases } = whatIf(session).latency;
    expect(fit.baseMs).toBeCloseTo(400, 0);
    expect(fit.msPerToken).toBeCloseTo(1 / 25, 3);
    expect(fit.missesMs / (tokensOf(session)[4] / 25)).toBeCloseTo(1, 2);
    expect(phases.prefillMs + phases.decodeMs).toBe(8 * 2000);
  });

  test('a failed request is not replayed', async () => {
    expect(whatIf(await recorded(1, () => ({ status: 529 })))).toBeNull();
    const session = await recorded(4, (turn) => (turn === 1 ? { status: 529 } : {}));
    expect(workloadOf(session).map(({ turn, base }) => [turn, base])).toEqual([
      [0, null],
      [2, 0],
      [3, 1],
    ]);
    expect(policy(whatIf(session), 'no-caching').promptTokens).toBe(session.totals.prompt);
  });
});

describe('traffic to an engine', () => {
  /** Each request is a conversation's number, its step, the tokens read and a salt. */
  function served(requests, gateway) {
    const session = new Session({ gateways: { '127.0.0.1:8000': { provider: 'vllm', ...gateway } } });
    requests.forEach(([conversation, step, cached_tokens, cache_salt], entry) => {
      const messages = Array.from({ length: 2 * step + 2 }, (_, index) => ({
        role: index === 0 ? 'system' : index % 2 ? 'user' : 'assistant',
        content: prose(index === 0 ? 8000 : 320, conversation * 100 + index),
      }));
      const usage = {
        prompt_tokens: 2080 + 160 * step,
        completion_tokens: 1,
        prompt_tokens_details: { cached_tokens },
      };
      session.add(
        exchange(entry, LOOP_START + entry * 1000, {
          url: 'http://127.0.0.1:8000/v1/chat/completions',
          request: Body.of(Buffer.from(JSON.stringify({ model: 'local', messages, cache_salt }))),
          response: Buffer.from(JSON.stringify({ choices: [], usage })),
        }),
      );
    });
    return session;
  }

  test.each([
    [3000, 'evicted'],
    [50_000, 'unexplained'],
    [undefined, 'unexplained'],
  ])('with room for %s tokens, a miss after another conversation is %s', (capacityTokens, cause) => {
    const { turns } = served(
      [
        [1, 0, 0],
        [2, 0, 0],
        [1, 1, 896],
      ],
      { capacityTokens },
    );
    expect(turns[2]).toMatchObject({ verdict: 'miss', cause });
  });

  test('a new salt shares nothing', () => {
    const session = served(
      [
        [1, 0, 0, 'a'],
        [1, 1, 2080, 'a'],
        [1, 2, 0, 'b'],
      ],
      {},
    );
    expect(workloadOf(session).map(({ sharedTokens }) => sharedTokens)).toEqual([0, 2080, 0]);
  });
});

describe('estimate', () => {
  test('nothing is cached below the minimum', () => {
    const { readTokens, cachedUsd } = estimate({ preamble: 0, step: 400, steps: 4 }, findOffer('claude-sonnet-4-6'));
    expect(readTokens).toBe(1200);
    expect(cachedUsd).toBeCloseTo(1200 * INPUT + 1600 * WRITE + 1200 * READ, 9);
  });

  test('a long prompt pays the long-context rate', () => {
    const { uncachedUsd } = estimate({ preamble: 0, step: 150_000, steps: 2 }, findOffer('claude-sonnet-4-5'));
    expect(uncachedUsd).toBeCloseTo(150_000 * INPUT + 300_000 * 2 * INPUT, 9);
  });

  test('caching pays on every model that is offered', () => {
    const saves = (name) => {
      const { cachedUsd, uncachedUsd } = estimate({ preamble: 10_000, step: 2000, steps: 50 }, findOffer(name));
      return cachedUsd < 0.6 * uncachedUsd;
    };
    expect(modelNames().length).toBeGreaterThan(30);
    expect(modelNames().filter((name) => !saves(name))).toEqual([]);
    expect(findOffer('vertex:claude-sonnet-4-6').provider).toBe('vertex');
  });
});
