import type * as vscode from 'vscode';
import type { WatchRow } from '../inspector/worker/api.js';
import { isLive } from './countdown.js';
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
    if (rows.length > 0) this.#timer = setTimeout(() => this.#tick(), 1000 - (now % 1000));
    this.set({ now, rows });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }
}
