import * as vscode from 'vscode';
import { mattersMost, nextTier } from './countdown.js';
import type { Parts } from './parts.js';
import { statusText, threadTooltip } from './wording.js';

const showSessions: vscode.Command = { command: 'workbench.view.extension.warmtrace', title: 'Show Sessions' };

export function registerStatusItem({ ticker, capturing }: Parts): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  item.name = 'Warmtrace';
  let shown = '';

  function content(): [icon: string, text: string, tooltip: string, command: vscode.Command] {
    const { rows, now } = ticker.value;
    const row = mattersMost(rows, now);
    if (row) {
      const open = { command: 'warmtrace.openSession', title: 'Open', arguments: [row.session] };
      return [nextTier(row, now) ? 'flame' : 'history', statusText(row, now), threadTooltip(row), open];
    }
    return capturing.value
      ? ['record', 'Capturing', 'Warmtrace records the agents that you start in new terminals.', showSessions]
      : ['flame', 'Warmtrace', 'No cache is warm, and capture is off.', showSessions];
  }

  function draw(): void {
    const [icon, text, tooltip, command] = content();
    if (shown === (shown = text + tooltip)) return;
    item.text = `$(${icon}) ${text}`;
    item.tooltip = tooltip;
    item.command = command;
    item.accessibilityInformation = { label: `Prompt cache: ${text}` };
  }

  draw();
  item.show();
  return [item, ticker.onChange(draw), capturing.onChange(draw)];
}
