import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { warmtrace } from '../support/cli.js';
import { startUpstream } from '../support/http.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, stamped, writeStory, type Step } from '../support/scripted-session.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { writeFiles } from '../support/workspace.js';

const agent = (clock: string) => `
const rules = 'Keep the ledger balanced. '.repeat(400);
const tools = [{ name: 'look', input_schema: { type: 'object' } }];
const messages = [{ role: 'user', content: 'Close the books.' }];
for (;;) {
  const system = \`\${rules}\\nCurrent time: ${clock}\`;
  const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 99, cache_control: { type: 'ephemeral' }, tools, system, messages });
  const { content } = await (await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body })).json();
  console.log('agent output', process.env.ANTHROPIC_API_KEY);
  const call = content.find((block) => block.type === 'tool_use');
  if (!call) break;
  messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: 'ok' }] });
}`;
const OFFLINE = ['check', '--offline', '--call-tool', 'look'];

describe('around a command', () => {
  test('names the cause, the byte, the fix and the line, and passes after the fix', async () => {
    const folder = writeFiles(scratchFolder(), { 'agent.mjs': agent('${new Date().toISOString()}') });
    const broken = await warmtrace(folder, [...OFFLINE, '--', 'node', 'agent.mjs'], { GITHUB_ACTIONS: 'true' });
    expect(broken.status).toBe(1);
    expect(broken.stdout).toMatch(
      /volatile-text[^]*system, byte [\d,]+[^]*Fix: [^]*Source: agent\.mjs:6:43[^]*\+ Current time/,
    );
    expect(broken.stdout).toMatch(/simulated[^]*Failed: 3 avoidable misses/);
    expect(broken.stderr).toMatch(/^::error file=agent\.mjs,line=6,col=43,.*::Cause: .*%0AFix: /m);

    writeFiles(folder, { 'agent.mjs': agent('unknown') });
    const fixed = await warmtrace(folder, [...OFFLINE, '--json', '--', 'node', 'agent.mjs']);
    expect(fixed.status).toBe(0);
    expect(JSON.parse(fixed.stdout)).toMatchObject({
      passed: true,
      simulated: true,
      turns: 4,
      continued: 3,
      findings: [],
    });
  });

  test('offline, neither the configured upstream nor the real key is used', async () => {
    const upstream = await startUpstream();
    const folder = writeFiles(scratchFolder(), {
      'agent.mjs': agent('unknown'),
      '.env': `ANTHROPIC_BASE_URL=${upstream.url}`,
    });
    const env = { ANTHROPIC_BASE_URL: upstream.url, ANTHROPIC_API_KEY: 'the-real-key' };
    const { status, stdout } = await warmtrace(folder, ['check', '--offline', '--', 'node', 'agent.mjs'], env);
    await upstream.close();
    expect([status, upstream.seen]).toEqual([0, []]);
    expect(stdout).toContain('No turn continued another');
    expect(stdout).not.toContain('the-real-key');
  });

  test.each([
    ['sends nothing', '', 'No model request was seen'],
    ['fails after healthy turns', `${agent('unknown')}\nprocess.exit(7);`, 'status 7'],
  ])('is an error when the command %s', async (_, script, message) => {
    const folder = writeFiles(scratchFolder(), { 'agent.mjs': script });
    const { status, stdout, stderr } = await warmtrace(folder, [...OFFLINE, '--', 'node', 'agent.mjs']);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stdout).not.toContain('Passed');
  });
});

describe('on files', () => {
  async function check(steps: Step[] | null, args: string[]) {
    const folder = scratchFolder();
    if (steps) steps.forEach(scriptedSession(join(folder, 'run.warmtrace')));
    else writeStory(join(folder, 'run.warmtrace'));
    return warmtrace(folder, ['check', '.', ...args]);
  }

  test.each([
    [1, ''],
    [0, '--max-misses 4'],
    [1, '--max-misses 3'],
    [0, '--max-lost-usd 5'],
    [1, '--max-lost-usd 0.01'],
    [1, '--max-misses 4 --min-read 99'],
    [0, '--allow expired --allow volatile-text:system'],
    [1, '--allow expired,volatile-text:system[1]'],
    [2, '--allow timestamp'],
    [2, '--min-read 0.8'],
    [2, '--offline'],
    [2, '-- node agent.js'],
  ])('an expiry and three timestamps exit with %i under "%s"', async (status, args) => {
    expect((await check(null, args.split(' ').filter(Boolean))).status).toBe(status);
  });

  test('a miss that the agent cannot avoid counts only when strict', async () => {
    const steps = [{}, {}, { read: 0 }];
    expect(await check(steps, [])).toMatchObject({ status: 0, stdout: expect.stringContaining('not avoidable') });
    expect((await check(steps, ['--strict'])).status).toBe(1);
  });

  test('what cannot be judged does not pass', async () => {
    expect(await check([{ status: 401 }], [])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('held token counters'),
    });
    const unpriced = ['1', '2'].map((second) => ({
      read: 0,
      edit: (request) => stamped(`09:00:0${second}`)(Object.assign(request, { model: 'house-model' })),
    }));
    expect(await check(unpriced, ['--max-lost-usd', '9'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no known price'),
    });
  });

  test('captured text cannot steer a terminal or a CI runner, and shows no secret', async () => {
    const steps = ['1', '2'].map((second) => ({
      read: 0,
      edit: stamped(`09:00:0${second} \x1b[2J ##[error]x ${GITHUB_TOKEN}\n::error::y`),
    }));
    const { stdout } = await check(steps, []);
    expect(stdout).toContain('\\u{1b}[2J');
    expect(stdout).not.toMatch(/##\[|^\s*::|ghp_/m);
  });
});
