import type * as vscode from 'vscode';
import { Backend } from './backend.js';
import { registerCapture } from './capture.js';
import { registerClientSetup } from './client-setup.js';
import { run } from './commands.js';
import { registerExpiryWarning } from './expiry-warning.js';
import { registerExport } from './export.js';
import { registerFindingsTool } from './findings-tool.js';
import { Inspectors } from './inspectors.js';
import { registerKeepWarm } from './keep-warm.js';
import { registerOpenCommands } from './open-commands.js';
import type { Parts } from './parts.js';
import { registerProblems } from './problems.js';
import { registerRequestDiff } from './request-diff.js';
import { registerSessionsView } from './sessions-view.js';
import { Signal } from './signal.js';
import { registerSourceCommands } from './source-commands.js';
import { registerStatusItem } from './status-item.js';
import { registerStorageCommands } from './storage-commands.js';
import { Ticker } from './ticker.js';
import { registerWatchView } from './watch-view.js';

const FEATURES = [
  registerSessionsView,
  registerWatchView,
  registerOpenCommands,
  registerRequestDiff,
  registerCapture,
  registerClientSetup,
  registerExpiryWarning,
  registerKeepWarm,
  registerProblems,
  registerSourceCommands,
  registerFindingsTool,
  registerExport,
  registerStorageCommands,
  registerStatusItem,
];

export function activate(context: vscode.ExtensionContext): void {
  const backend = new Backend(context);
  const inspectors = new Inspectors(backend, context.extensionUri);
  const ticker = new Ticker(backend.threads);
  const parts: Parts = { context, backend, inspectors, ticker, capturing: new Signal(false) };
  context.subscriptions.push(backend, ticker, inspectors.register(), ...FEATURES.flatMap((feature) => feature(parts)));
  if (process.env.WARMTRACE_DEMO === '1') void run('showDemo');
}
