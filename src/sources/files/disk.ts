import { closeSync, openSync, readdirSync, readSync, statSync, type Dirent, type Stats } from 'node:fs';
import { join } from 'node:path';

// Reads are synchronous: they are small, come from the page cache, and run in a worker or the command line.

/** Fills `buffer` from `offset`, as far as the file goes. No handle is kept, so a file can be moved or deleted. */
export function readInto(buffer: Buffer, path: string, offset: number): Buffer {
  const file = openSync(path, 'r');
  try {
    return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset));
  } finally {
    closeSync(file);
  }
}

export function readRange(path: string, offset: number, length: number): Buffer {
  return readInto(Buffer.allocUnsafe(length), path, offset);
}

/** Undefined where the file system refuses, as for a path that is gone or closed to us. */
export function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}

export function statsOf(path: string): Stats | undefined {
  return unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }));
}

function entriesOf(folder: string): Dirent[] {
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export interface Tree {
  files: string[];
  /** The root among them, even where it does not exist. */
  folders: string[];
}

/** What lies at most `depth` folders below `root`, in name order. Links to folders are not followed. */
export function walk(root: string, depth: number, enters: (name: string, level: number) => boolean = () => true): Tree {
  const tree: Tree = { files: [], folders: [] };
  const visit = (folder: string, level: number): void => {
    tree.folders.push(folder);
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isFile() || (entry.isSymbolicLink() && statsOf(path)?.isFile())) tree.files.push(path);
      else if (entry.isDirectory() && level < depth && enters(entry.name, level)) visit(path, level + 1);
    }
  };
  visit(root, 0);
  return tree;
}

/** The most recently modified few. */
export function newest(paths: readonly string[], count: number): string[] {
  const dated = paths.map((path) => ({ path, at: statsOf(path)?.mtimeMs ?? 0 }));
  return dated
    .sort((a, b) => b.at - a.at)
    .slice(0, count)
    .map(({ path }) => path);
}
