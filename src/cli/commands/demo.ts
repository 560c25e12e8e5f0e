import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { runDemo } from '../../demo/run-demo.js';
import { analyse } from '../../inspector/analyse.js';
import { openBrowser } from '../../inspector/browser/open-browser.js';
import { startViewer } from '../../inspector/browser/viewer.js';
import { openSource } from '../../sources/open.js';
import { sessionText } from '../report/text.js';

interface Options {
  dir?: string;
  view: boolean;
  open: boolean;
}

function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'warmtrace-demo-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function show(file: string, open: boolean): Promise<void> {
  const viewer = await startViewer({ paths: [file] });
  console.log(`Watch it live: ${viewer.url}\n`);
  if (open) openBrowser(viewer.launchUrl);
}

async function demo({ dir = process.env.WARMTRACE_DIR || temporaryFolder(), view, open }: Options): Promise<void> {
  // By default a signal would end the process without its exit handlers.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit());
  console.log('Running a demo agent for about 20 seconds. Its provider is simulated: no key, no network.');
  let recording = '';
  let shown: Promise<void> | undefined;
  await runDemo({
    dir,
    onRecording(file) {
      recording = file;
      if (view) shown = show(file, open);
    },
  });
  await shown;
  const source = await openSource(recording);
  console.log([...sessionText(await analyse(source), source)].join('\n'));
  if (view) console.log('\nThe inspector stays open until you press Ctrl+C.');
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('Run an agent with cache faults against a simulated provider, and show it live')
    .option('--dir <folder>', 'keep the recording in this folder')
    .option('--no-view', 'print the report and exit')
    .option('--no-open', 'print the address without opening a browser')
    .action(demo);
}
