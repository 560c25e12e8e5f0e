import { randomBytes } from 'node:crypto';
import { closeSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError } from '../../core/input-error.js';
import { PRIVATE_FILE } from '../../recording/folder.js';

/** A file that appears whole or not at all, and that only its owner can read. */
export class OutputFile {
  /** Where it is written until `commit`. */
  readonly draft: string;
  readonly #replaces: string | null;
  readonly #inputs = new Set<string>();
  #descriptor: number | null = null;

  constructor(readonly path: string) {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new InputError(`${path} is not a file. Name a file to write.`);
    if (!statSync(dirname(path), { throwIfNoEntry: false }))
      throw new InputError(`There is no folder ${dirname(path)}.`);
    this.#replaces = identityOf(path);
    this.draft = `${path}.${randomBytes(4).toString('hex')}.part`;
  }

  /** Refuses to replace `input`, under any of its names. */
  spare(input: string): void {
    if (this.#replaces === null || this.#inputs.has(input)) return;
    this.#inputs.add(input);
    if (identityOf(input) === this.#replaces) {
      throw new InputError(`${this.path} is part of the session being exported. Name another file to write.`);
    }
  }

  readonly write = (data: string | Buffer): void => {
    writeFileSync((this.#descriptor ??= openSync(this.draft, 'wx', PRIVATE_FILE)), data);
  };

  /** Returns the file's size. */
  commit(): number {
    this.#close();
    renameSync(this.draft, this.path);
    return statSync(this.path).size;
  }

  /** Does nothing after `commit`. */
  discard(): void {
    this.#close();
    rmSync(this.draft, { force: true });
  }

  #close(): void {
    if (this.#descriptor !== null) closeSync(this.#descriptor);
    this.#descriptor = null;
  }
}

function identityOf(path: string): string | null {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev} ${stats.ino}` : null;
}
