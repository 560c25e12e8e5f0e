import type * as vscode from 'vscode';
import type { WatchRow } from '../inspector/worker/api.js';
import { isLive, mattersMost, nextTier } from './countdown.js';
import { Signal } from './signal.js';

export interface Tick {
  now: number;
  rows: WatchRow[];
}

/** The live threads, each second while there are any. With none, no timer runs. */
export class Ticker extends Signal<Tick> implements vscode.Disposable {
  readonly #subscription: vscode.Disposable;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly threads: Signal<WatchRow[]>) {
    super({ now: Date.now(), rows: [] });
    this.#subscription = threads.onChange(() => this.#tick());
  }

  #tick(): void {
    clearTimeout(this.#timer);
    const now = Date.now();
    const rows = this.threads.value.filter((row) => isLive(row, now));
    const leader = mattersMost(rows, now);
    if (leader) {
      // Just after the status bar's second turns over, so that it agrees with the page.
      const left = (nextTier(leader, now)?.expiresAt ?? now + 999) - now;
      this.#timer = setTimeout(() => this.#tick(), (left % 1000) + 5);
    }
    this.set({ now, rows });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }
}
