import * as vscode from 'vscode';
import { notify, run } from './commands.js';
import { deservesWarning, isClosing, mattersMost, nextTier } from './countdown.js';
import type { Parts } from './parts.js';
import { setting } from './settings.js';
import { expiryWarning } from './wording.js';

export function registerExpiryWarning({ ticker }: Parts): vscode.Disposable[] {
  // No other warning comes until the entry that the last one named has run out.
  let quietUntil = 0;
  const silence = (): unknown =>
    vscode.workspace
      .getConfiguration('warmtrace')
      .update('expiryWarning.enabled', false, vscode.ConfigurationTarget.Global);

  const subscription = ticker.onChange(({ rows, now }) => {
    const closing = rows.filter((row) => !row.keptWarm && isClosing(row, now));
    if (closing.length === 0 || now < quietUntil || !setting('expiryWarning.enabled')) return;
    const row = mattersMost(
      closing.filter((one) => deservesWarning(one, now, setting('expiryWarning.thresholdUsd'))),
      now,
    );
    const tier = row && nextTier(row, now);
    if (!tier) return;
    quietUntil = tier.expiresAt;
    notify(expiryWarning(row, tier, now), {
      ...(row.recorded && { 'Keep Warm…': () => run('keepWarm', row) }),
      Show: () => run('openSession', row.session),
      "Don't Warn Again": silence,
    });
  });
  return [subscription];
}
