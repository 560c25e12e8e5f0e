// The packaged extension in the real workbench. CPU is the whole extension host's, with our worker thread.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runningClaudeLog } from '../editor/project.js';
import { write } from '../support/agent-logs.js';
import { scriptedSession } from '../support/scripted-session.js';
import { startWorkbench, type Workbench } from '../support/workbench.js';
import { percentile, type Row } from './row.js';

const IDLE_MS = 20_000;
/** V8 collects garbage for some seconds after any work. */
const REST_MS = 15_000;

function prepare({ home, workspace }) {
  for (const [name, turns] of Object.entries({ first: 3, small: 3, large: 1000 })) {
    const next = scriptedSession(join(workspace, `${name}.warmtrace`), { stepBytes: 3700, title: name });
    for (let turn = 0; turn < turns; turn++) next(turn % 200 === 2 ? { read: 0, afterMs: 400_000 } : {});
  }
  const probe = join(home, '../extensions/bench.probe-1.0.0');
  const manifest = { name: 'probe', publisher: 'bench', version: '1.0.0', engines: { vscode: '^1.101.0' } };
  write(join(probe, 'package.json'), JSON.stringify({ ...manifest, main: 'main.cjs', activationEvents: ['*'] }));
  write(join(probe, 'main.cjs'), readFileSync(new URL('editor-probe.cjs', import.meta.url)));
}

/** In the inspector's frame: when its script was asked for, and when the rows and the findings were there. */
const PAGE_TIMES = `document.querySelector('script[src*="webview.js"]') && (async () => {
  const when = async (selector) => {
    while (!document.querySelector(selector)) await new Promise((done) => setTimeout(done, 5));
    return Date.now();
  };
  const shown = [await when('.scroller .turn'), await when('.finding')];
  const script = performance.getEntriesByType('resource').find(({ name }) => name.includes('webview.js'));
  return [performance.timeOrigin + script.startTime, ...shown];
})()`;

/** Milliseconds from a click on the file. */
async function timeOpening({ page }: Workbench, name: string): Promise<number[]> {
  const old = new Set(page.frames());
  const item = page.getByRole('treeitem', { name: `${name}.warmtrace` });
  await item.hover();
  const start = Date.now();
  await page.mouse.down().then(() => page.mouse.up());
  for (; Date.now() < start + 30_000; await sleep(20)) {
    for (const frame of page.frames().filter((one) => !old.has(one) && one.parentFrame()?.parentFrame())) {
      // The frame may be replaced while it is being asked.
      const times = await frame.evaluate<number[]>(PAGE_TIMES).catch(() => null);
      if (times) return times.map((time) => time - start);
    }
  }
  throw new Error(`${name}.warmtrace did not open.`);
}

export default async function* measure(): AsyncGenerator<Row> {
  const bench = await startWorkbench({ prepare });
  try {
    const { page, home } = bench;
    const probe = async (path = '/') =>
      (await fetch(`http://127.0.0.1:${readFileSync(join(home, 'probe'))}${path}`)).json();
    const idleCpu = async () => {
      await sleep(REST_MS);
      await probe();
      await sleep(IDLE_MS);
      return (await probe()).cpuPercent;
    };

    const activationMs = async () => {
      await bench.runCommand('Developer: Show Running Extensions');
      const row = page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Warmtrace' });
      const [, ms] = /(\d+)ms/.exec(await row.textContent());
      await bench.runCommand('View: Close Editor');
      return Number(ms);
    };
    const activation = 'Activation as the editor reports it';
    yield {
      work: `${activation}, at the first start of a new profile`,
      value: await activationMs(),
      unit: 'ms',
      max: 50,
    };
    const later = [];
    while (later.length < 5) later.push(await bench.reload().then(activationMs));
    yield { work: `${activation}, median of 5 later starts`, value: percentile(later, 0.5), unit: 'ms', max: 50 };

    const quiet = await idleCpu();
    // The first webview of a window also installs the editor's service worker.
    await timeOpening(bench, 'first');
    const small = await timeOpening(bench, 'small');
    await probe('/blocks');
    const [frame, rows, complete] = await timeOpening(bench, 'large');
    const { longestBlockMs } = await probe();
    const opening = 'Opening 1,000 turns that grow to 4 MB';
    const beside = (value: number) => ({ unit: 'ms', baseline: { name: 'three turns', value } });
    yield { work: `${opening}: the editor makes an empty webview`, value: frame, ...beside(small[0]) };
    yield { work: `${opening}: first rows`, value: rows, ...beside(small[1]), max: 300 };
    yield { work: `${opening}: complete, with findings`, value: complete, ...beside(small[2]), max: 2000 };
    yield { work: 'Longest block of the extension host meanwhile', value: longestBlockMs, unit: 'ms', max: 20 };
    await bench.runCommand('View: Close All Editors');

    const { file, turn } = runningClaudeLog(bench, 'Fix the cart');
    write(file, turn(0, 0, 50_000));
    await page.locator('.activitybar a[aria-label="Warmtrace"]').click();
    await page.getByRole('treeitem', { name: 'Fix the cart' }).filter({ hasText: 'left' }).waitFor();
    const counting = await idleCpu();
    yield { work: 'Idle CPU of the whole extension host, with no session', value: quiet, unit: '%' };
    yield {
      work: 'What a countdown in the status bar and both views adds to it',
      value: counting - quiet,
      unit: '%',
      max: 1,
    };
  } finally {
    await bench.close();
  }
}
