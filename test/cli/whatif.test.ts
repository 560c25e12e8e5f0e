import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchHome } from '../proxy/harness.js';
import { writeStory } from '../support/scripted-session.js';

const ESTIMATE = 'estimate --preamble 10,000 --step 2k --steps 50 --model claude-sonnet-4-6';

function terminal() {
  const scratch = scratchHome();
  writeStory(join(scratch.home, 'run.warmtrace'), { title: 'agent\u001b[2J' });
  const rows = [
    [1, 2],
    [1, 2, 3],
    [4, 5, 6],
    [1, 2, 3, 7],
  ].map((hash_ids, timestamp) => ({ timestamp, input_length: 512 * hash_ids.length, output_length: 1, hash_ids }));
  writeFileSync(join(scratch.home, 'trace.jsonl'), rows.map((row) => JSON.stringify(row)).join('\n'));
  const config = { num_hidden_layers: 10, num_attention_heads: 5, hidden_size: 250 };
  writeFileSync(join(scratch.home, 'config.json'), `\ufeff${JSON.stringify(config)}`);
  const run = (command: string) => runCli(command.split(' '), scratch);
  return { run, json: async (command: string) => JSON.parse((await run(`${command} --json`)).stdout) };
}

test('estimate prices a loop with no recording', async () => {
  const { run, json } = terminal();
  expect(await json(`${ESTIMATE} --sessions-per-day 1k`)).toMatchObject({
    simulated: true,
    promptTokens: 3_050_000,
    billedLikeTokens: 431_500,
    uncachedUsd: expect.closeTo(9.15, 6),
    cachedUsd: expect.closeTo(1.2945, 6),
    projection: {
      promptTokensPerDay: 3.05e9,
      rows: [{ usdPerDay: expect.closeTo(9150) }, { usdPerMonth: expect.closeTo(38_835) }],
    },
  });
  expect((await run(ESTIMATE)).stdout).toMatch(/^Simulated[^]*Cached +\$1\.29 +billed like 431,500/);
});

test('whatif replays a session as it ran, and on an engine', async () => {
  const { run, json } = terminal();
  const { turns } = (await json('report run.warmtrace')).sessions[0];
  const total = (field: string) => turns.reduce((sum, { usage }) => sum + (usage?.[field] ?? 0), 0);
  expect((await json('whatif run.warmtrace')).totals).toEqual({
    promptTokens: total('prompt'),
    readTokens: total('read'),
  });

  // An engine has no lifetime, so it also reads the turn that expired.
  const roomy = await json('whatif run.warmtrace --engine sglang --capacity 1GB --kv config.json');
  expect(roomy.engine.capacityTokens).toBe(100_000);
  expect(roomy.totals.readTokens).toBeGreaterThan(total('read') + turns[10].usage.read);

  const { stdout } = await run('whatif run.warmtrace --model gpt-5.2 --capacity 20k');
  expect(stdout).toMatch(
    /^Simulated: agent\\u\{1b\}[^]*On gpt-5\.2 +\$[^]*vLLM, with 20,000 tokens[^]*too small[^]*█░/,
  );
  expect(stdout.match(/← recommended/g)).toHaveLength(1);
});

test.each(['vllm', 'sglang'])('whatif serves a block-hash trace from %s', async (engine) => {
  const { json } = terminal();
  const totals = async (capacity) =>
    (await json(`whatif trace.jsonl --engine ${engine} --capacity ${capacity}`)).totals;
  expect(await totals('unlimited')).toMatchObject({ promptTokens: 12 * 512, readTokens: 5 * 512 });
  expect(await totals(2560)).toMatchObject({ readTokens: 4 * 512 });
});

test.each([
  ['whatif run.warmtrace --engine tgi', /vllm, sglang/],
  ['whatif run.warmtrace --capacity lots', /500k.*80GB/],
  ['whatif run.warmtrace --kv mistral', /config\.json.*llama-3\.3-70b/],
  ['whatif run.warmtrace --engine vllm --schedule lpm', /accepts fcfs/],
  ['whatif run.warmtrace --sessions-per-day many', /such as 20/],
  ['whatif trace.jsonl --model gpt-5.2', /use --kv/],
  [`${ESTIMATE} --model claude-9`, /claude-sonnet-4-6.*gpt-5\.2/],
  [`${ESTIMATE} --steps 0`, /whole number from 1/],
  ['estimate --steps 5', /--preamble[^]*--model/],
])('%s is refused with what is accepted', async (command, accepted) => {
  expect(await terminal().run(command)).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(accepted) });
});
