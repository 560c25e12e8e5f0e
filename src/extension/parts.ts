import type * as vscode from 'vscode';
import type { Backend } from './backend.js';
import type { Inspectors } from './inspectors.js';
import type { Signal } from './signal.js';
import type { Ticker } from './ticker.js';

/** What the features share. */
export interface Parts {
  context: vscode.ExtensionContext;
  backend: Backend;
  inspectors: Inspectors;
  ticker: Ticker;
  capturing: Signal<boolean>;
}
