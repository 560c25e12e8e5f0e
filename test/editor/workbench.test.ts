// The packaged extension in a real workbench, used as a person would. The tests share one window and run in order.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { quitRecorder, recorderStatus } from '../../src/capture/recorder/client.js';
import { readRecordings } from '../support/recordings.js';
import { lines, write } from '../support/agent-logs.js';
import { startWorkbench, type Workbench } from '../support/workbench.js';
import { agentFiles, failingHar, linkPackages, runningClaudeLog, startProvider, useRecorderOf } from './project.js';

const HOSTILE = '[x](command:y) $(zap) <b>';
const PATIENT = { timeout: 30_000 };

let bench: Workbench;
const sessionRow = (text: string | RegExp) =>
  bench.page.getByRole('tree', { name: 'Sessions' }).getByRole('treeitem').filter({ hasText: text });
const status = () => bench.page.locator('[id="warmtrace.warmtrace.status"]');
const toast = (text: string | RegExp) => bench.page.locator('.notification-list-item').filter({ hasText: text });
const problem = (text: string | RegExp) =>
  bench.page.locator('.markers-panel .monaco-list-row').filter({ hasText: 'Warmtrace' }).filter({ hasText: text });
const recordings = () => readRecordings(join(process.env.WARMTRACE_HOME, 'recordings'));
const inspector = (title: string) => bench.webview(`h1:text-is("${title}")`);
const secondsIn = (text: string) =>
  /(\d+):(\d\d)/
    .exec(text)
    .slice(1)
    .reduce((sum, part) => sum * 60 + Number(part), 0);

async function expectCountdown(locator) {
  await locator.filter({ hasText: /\d:\d\d/ }).waitFor();
  const first = secondsIn(await locator.textContent());
  expect(first).toBeLessThanOrEqual(1800);
  await expect.poll(async () => secondsIn(await locator.textContent()), PATIENT).toBeLessThan(first);
}

async function runAgent(line: string, done: string) {
  await bench.runCommand('Terminal: Focus on Terminal View');
  await bench.terminal(`clear; ${line}`, done);
  await bench.terminal('clear');
}

afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await bench.screenshot(`editor-${task.name.replace(/\W+/g, '-')}`);
});

describe('in a trusted workspace', { timeout: 120_000 }, () => {
  let provider: Awaited<ReturnType<typeof startProvider>>;

  beforeAll(async () => {
    provider = await startProvider();
    bench = await startWorkbench({
      files: agentFiles,
      env: provider.env,
      prepare: ({ workspace }) => linkPackages(workspace),
    });
    useRecorderOf(bench.home);
  });

  afterAll(async () => {
    await bench?.page.close();
    await quitRecorder();
    await bench?.close();
    await provider.close();
  });

  test('a growing log counts down with no command run, and warns before a costly expiry', async () => {
    const { file, turn } = runningClaudeLog(bench, HOSTILE);
    write(file, turn(-100, 0, 200_000));
    await expectCountdown(status());
    expect(secondsIn(await status().textContent())).toBeLessThanOrEqual(200);

    appendFileSync(file, lines(turn(0, 200_000, 1000)));
    await expect.poll(async () => secondsIn(await status().textContent()), PATIENT).toBeGreaterThan(250);
    await bench.page.locator('.activitybar a[aria-label="Warmtrace"]').click();
    await expectCountdown(sessionRow('50%').locator('.label-description'));
    await bench.page.getByRole('treeitem', { name: 'waits for Bash: npm run build' }).waitFor();

    const idle = runningClaudeLog(bench, HOSTILE, 2);
    write(idle.file, idle.turn(-245, 0, 400_000));
    const warning = toast('expires in');
    expect((await warning.textContent()).replaceAll('\u2060', '')).toContain(HOSTILE);
    expect(await warning.locator('.notification-list-item-message :is(a, .codicon)').count()).toBe(0);
    await warning.getByRole('button', { name: "Don't Warn Again" }).click();
  });

  test("an agent on Anthropic's SDK shows its broken turn, the exact byte and a countdown with no click", async () => {
    await bench.runCommand('Warmtrace: Start Capture');
    await toast('Capture is on').getByRole('button', { name: 'New Terminal' }).click();
    await runAgent('node --import tsx agent.ts', 'TypeScript agent finished');

    const [before, after] = provider.seen.slice(1, 3).map(({ body }) => body);
    const offset = after.findIndex((byte, index) => byte !== before[index]);
    const [time] = /\d\d:\d\d:\d\d\.\d+Z/.exec(after.toString('latin1', offset - 12, offset + 14));
    const page = await inspector('agent.ts');
    await expect
      .poll(() => page.locator('[role=row] .col-verdict').allTextContents(), PATIENT)
      .toEqual([
        'Verdict',
        expect.stringContaining('cold'),
        expect.stringContaining('hit'),
        expect.stringContaining('timestamp'),
        expect.stringContaining('hit'),
      ]);
    await page.locator('.change-card', { hasText: `byte ${offset}` }).waitFor();
    await page.locator('.glance', { hasText: `byte ${offset}` }).waitFor();
    await expectCountdown(page.getByRole('timer'));

    await page.getByRole('button', { name: 'Open in Diff Editor' }).click();
    await bench.page.locator('.monaco-diff-editor .modified', { hasText: time }).first().waitFor();
    await bench.screenshot('editor-diff');
    await bench.runCommand('View: Close Editor');
  });

  test("an agent on OpenAI's SDK shows its reordered tools", async () => {
    await runAgent('node openai-agent.mjs', 'OpenAI agent finished');
    const page = await inspector('openai-agent.mjs');
    await page.locator('.col-verdict', { hasText: 'tools reordered' }).waitFor();
    await page.locator('.change-card', { hasText: 'send_reminder' }).waitFor();
  });

  test.each([
    {
      file: 'agent.ts',
      run: 'node --import tsx agent.ts',
      done: 'TypeScript',
      line: 12,
      fault: '${clock}',
      fix: 'UTC',
    },
    { file: 'agent.py', run: 'python3 agent.py', done: 'Python', line: 10, fault: '{uuid.uuid4()}', fix: 'given' },
  ])(
    'Problems leads to the line in $file, and a fixed rerun clears it',
    async ({ file, run, done, line, fault, fix }) => {
      await runAgent(run, `${done} agent finished`);
      await bench.runCommand('Problems: Focus on Problems View');
      const row = problem(`[Ln ${line},`)
        .filter({ hasText: /\$0\.\d+ to save/ })
        .filter({ hasText: 'volatile-text' });
      await row.dblclick();
      await bench.page.locator('.tab.active', { hasText: file }).waitFor();
      await bench.page.locator('[id="status.editor.selection"]', { hasText: `Ln ${line},` }).waitFor();
      expect(agentFiles[file].split('\n')[line - 1]).toContain(fault);

      writeFileSync(join(bench.workspace, file), agentFiles[file].replace(fault, fix));
      expect(await row.count()).toBe(1);
      await runAgent(run, `${done} agent finished`);
      await bench.runCommand('Problems: Focus on Problems View');
      await problem('tools-reordered').waitFor();
      await row.waitFor({ state: 'detached' });
    },
  );

  test('Keep Warm shows its price, and sends one pre-warm only when asked', async () => {
    const sent = provider.seen.length;
    const thread = bench.page
      .getByRole('tree', { name: 'TTL Watch' })
      .getByRole('treeitem', { name: 'Python-urllib' })
      .first();
    await thread.hover();
    await thread.getByRole('button', { name: 'Keep Warm' }).click();
    await bench.page
      .locator('.quick-input-list .monaco-list-row', { hasText: /Send one pre-warm.*\$0\.\d+/ })
      .waitFor();
    expect(provider.seen).toHaveLength(sent);
    await bench.pick('Send one pre-warm');
    await toast('Keep Warm sent 1 pre-warm').waitFor();
    expect(provider.seen.slice(sent).map(({ body }) => JSON.parse(body).max_tokens)).toEqual([0]);
  });

  test('a reload and a second window lose no turn of a running agent', async () => {
    await bench.runCommand('Terminal: Focus on Terminal View');
    const sent = provider.seen.length;
    await bench.terminal('node steady.mjs stop');
    await inspector('steady.mjs');
    await bench.reload();
    await inspector('steady.mjs');
    const second = await bench.openWindow();
    await second.page.close();
    writeFileSync(join(bench.workspace, 'stop'), '');

    await expect.poll(bench.terminalText, PATIENT).toMatch(/finished \d+ turns/);
    const turns = provider.seen.length - sent;
    expect(await bench.terminalText()).toContain(`finished ${turns} turns`);
    await (await inspector('steady.mjs')).getByText(`${turns} turns`).first().waitFor();
  });

  test('a killed recorder comes back on its port', async () => {
    const { pid, port } = await recorderStatus();
    process.kill(pid, 'SIGKILL');
    await expect.poll(async () => (await recorderStatus().catch(() => null))?.pid ?? pid, PATIENT).not.toBe(pid);
    expect((await recorderStatus()).port).toBe(port);
    await runAgent('python3 agent.py', 'Python agent finished');
    await inspector('Python-urllib');
  });

  test('a session is exported, and deleted after a question', async () => {
    const count = (await recordings()).length;
    await sessionRow('openai-agent.mjs').click();
    await inspector('openai-agent.mjs');
    await bench.runCommand('Warmtrace: Export Session');
    await bench.pick('HAR');
    await bench.pick('Mask secrets');
    await bench.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    const output = join(bench.workspace, 'openai-agent-mjs.har');
    await expect.poll(() => existsSync(output), PATIENT).toBe(true);
    expect(JSON.parse(readFileSync(output, 'utf8')).log.entries).toHaveLength(4);

    await bench.runCommand('Warmtrace: Delete Session');
    await bench.page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await sessionRow('openai-agent.mjs').waitFor({ state: 'detached' });
    expect(await recordings()).toHaveLength(count - 1);
  });

  test('after Stop Capture an old terminal still reaches its provider, unrecorded', async () => {
    await bench.runCommand('Warmtrace: Stop Capture');
    await bench.page.locator('.sidebar a[aria-label="Start Capture"]').waitFor({ state: 'attached' });
    const count = (await recordings()).length;
    await runAgent('node openai-agent.mjs', 'OpenAI agent finished');
    expect(await recordings()).toHaveLength(count);

    await bench.runCommand('Warmtrace: Quit Recorder');
    await bench.page.getByRole('dialog').getByRole('button', { name: 'Quit' }).click();
    await expect.poll(recorderStatus, PATIENT).toBeNull();
  });
});

describe('in an untrusted workspace', () => {
  beforeAll(async () => {
    const prices = { 'claude-sonnet-4-6': { input: 0, output: 0 } };
    const files = { 'run.har': failingHar(), '.vscode/settings.json': JSON.stringify({ 'warmtrace.prices': prices }) };
    bench = await startWorkbench({ files, trusted: false });
    useRecorderOf(bench.home);
  });
  afterAll(() => bench.close());

  test("a file opens, without the workspace's own prices", async () => {
    await bench.page.getByRole('treeitem', { name: 'run.har' }).click();
    const page = await inspector('run.har');
    await page.locator('.finding', { hasText: /\$0\.\d+/ }).waitFor();
  });

  test('capture is refused', async () => {
    await bench.runCommand('Warmtrace: Start Capture');
    await toast('needs a trusted workspace').waitFor();
    expect(await recorderStatus()).toBeNull();
  });
});
