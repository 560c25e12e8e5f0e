import type * as vscode from 'vscode';
import { formatDuration } from '../core/format.js';
import type { WatchRow } from '../inspector/worker/api.js';
import { byUrgency, isClosing, nextTier, threadKey } from './countdown.js';
import type { Parts } from './parts.js';
import { PlainTree, type TreeRow } from './plain-tree.js';
import { atStake, keptWarm, reusable, threadLabel, threadTooltip, timeLeft, waitsFor } from './wording.js';

function treeRow(row: WatchRow, now: number): TreeRow {
  const id = threadKey(row);
  const warm = nextTier(row, now) !== undefined;
  const lines: Omit<TreeRow, 'id'>[] = row.tiers.map((tier) => ({
    label: timeLeft(row, now, tier),
    description:
      row.tiers.length > 1 ? `${formatDuration(tier.ttlMs)} tier · ${atStake(tier)}` : `${atStake(tier)} at stake`,
    icon: 'watch',
  }));
  if (row.promise === 'none') lines.push({ label: timeLeft(row, now), icon: 'question' });
  if (row.breaking) lines.push({ label: 'prefix breaks every turn', description: reusable(row), icon: 'warning' });
  if (row.keptWarm) lines.push({ label: keptWarm(row.keptWarm), icon: 'sync' });
  const tooltip = threadTooltip(row);
  const command = { command: 'warmtrace.openSession', title: 'Open', arguments: [row.session] };
  lines.push({ label: waitsFor(row), icon: row.waitsFor.length > 0 ? 'tools' : 'account' });
  return {
    id,
    label: threadLabel(row),
    tooltip,
    icon: warm ? 'flame' : 'history',
    color: warm ? (row.breaking || isClosing(row, now) ? 'charts.yellow' : 'charts.green') : undefined,
    contextValue: row.keptWarm ? 'thread.keptWarm' : warm && row.recorded ? 'thread' : undefined,
    command,
    children: lines.map((line, index) => ({ ...line, id: `${index}:${id}`, tooltip, command })),
  };
}

export function registerWatchView({ ticker }: Parts): vscode.Disposable[] {
  const tree = new PlainTree('watch');
  function draw(): void {
    const { rows, now } = ticker.value;
    if (tree.view.visible) tree.show(byUrgency(rows, now).map((row) => treeRow(row, now)));
  }
  return [tree, ticker.onChange(draw), tree.view.onDidChangeVisibility(draw)];
}
