import * as vscode from 'vscode';

/** A value that views follow. */
export class Signal<T> {
  readonly #changed = new vscode.EventEmitter<T>();
  readonly onChange = this.#changed.event;
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    this.#changed.fire(value);
  }
}
