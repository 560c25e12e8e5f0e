import * as vscode from 'vscode';
import { formatDuration, formatUsd, plural } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { ThreadRef, WatchRow } from '../inspector/worker/api.js';
import { command, notify, requireTrust, setContext } from './commands.js';
import { threadKey } from './countdown.js';
import type { Parts } from './parts.js';
import { threadLabel, timeLeft, waitsFor } from './wording.js';

/** A row of the watch, a thread that the page or a notification names, or nothing from the palette. */
type ThreadArgument = string | ThreadRef | undefined;

async function askCap(eachUsd: number, missUsd: number): Promise<number | undefined> {
  const dollars = (text: string): number => Number(text.replace('$', '').replace(/,(?=\d{1,2}$)/, '.'));
  const text = await vscode.window.showInputBox({
    title: 'Keep Warm: Spending Cap',
    prompt: `In US dollars. Each pre-warm costs ${formatUsd(eachUsd)}.`,
    value: Math.max(missUsd, eachUsd).toPrecision(2),
    validateInput: (value) =>
      Number.isFinite(dollars(value)) && dollars(value) >= eachUsd ? null : `Enter at least ${formatUsd(eachUsd)}.`,
  });
  return text === undefined ? undefined : dollars(text);
}

export function registerKeepWarm({ backend, ticker }: Parts): vscode.Disposable[] {
  async function chooseThread(
    argument: ThreadArgument,
    rows: WatchRow[],
    none: string,
  ): Promise<ThreadRef | undefined> {
    if (typeof argument === 'object') return { session: argument.session, thread: argument.thread };
    const candidates = rows.filter((row) => !argument || threadKey(row) === argument);
    if (candidates.length === 0) throw new InputError(none);
    const items = candidates.map((row) => ({
      ref: { session: row.session, thread: row.thread },
      label: threadLabel(row),
      description: `${timeLeft(row, Date.now())} · ${waitsFor(row)}`,
    }));
    return (items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: 'Keep Warm' }))?.ref;
  }

  async function keepWarm(argument: ThreadArgument): Promise<void> {
    requireTrust('Keep Warm');
    const thread = await chooseThread(argument, ticker.value.rows, 'No thread is live, so there is none to keep warm.');
    if (!thread) return;
    const quote = await backend.call.quoteKeepWarm(thread);
    if ('refusal' in quote) return notify(`Nothing was sent. ${quote.refusal}`);
    const { eachUsd, missUsd, breakEven, intervalMs, ttlMs } = quote;
    const choice = await vscode.window.showQuickPick(
      [
        {
          repeat: false,
          label: 'Send one pre-warm',
          description: formatUsd(eachUsd),
          detail: `Renews the cache for ${formatDuration(ttlMs)}`,
        },
        {
          repeat: true,
          label: `Send one every ${formatDuration(intervalMs)}…`,
          description: `${formatUsd(eachUsd)} each`,
          detail: `Stops at your cap, at break-even after ${plural(breakEven, 'pre-warm')}, or when the thread moves on`,
        },
      ],
      {
        title: `Keep Warm: an expiry would cost ${formatUsd(missUsd)}`,
        placeHolder: "Sent with your agent's API key. Dollars are list prices.",
      },
    );
    const capUsd = choice?.repeat ? await askCap(eachUsd, missUsd) : choice && eachUsd;
    if (choice && capUsd !== undefined)
      await backend.call.keepWarm(thread, quote.turn, { repeat: choice.repeat, capUsd });
  }

  return [
    command('keepWarm', keepWarm),
    command('stopKeepWarm', async (argument: ThreadArgument) => {
      const rows = backend.threads.value.filter((row) => row.keptWarm);
      const thread = await chooseThread(argument, rows, 'No thread is being kept warm.');
      if (thread) await backend.call.stopKeepWarm(thread);
    }),
    backend.threads.onChange((rows) =>
      setContext(
        'keepingWarm',
        rows.some((row) => row.keptWarm),
      ),
    ),
  ];
}
