import { readdirSync, readFileSync, statSync, type Dirent } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { quietly } from '../hook/handover.js';

export interface DotenvFindings {
  /** For each variable, the first file that defines it. */
  defined: Map<string, string>;
  /** Why there may be more, as a clause. */
  doubt: string | null;
}

const NOT_THE_USERS = new Set(['node_modules', '.git', 'site-packages', '__pycache__']);
const MOST_FOLDERS = 100_000;
const LARGEST_FILE = 2 ** 24;
const DEFINITION = /^[^\w#\n]*(?:export\s+)?['"]?(\w+)['"]?[ \t]*[=:]/gm;

const entriesOf = (folder: string): Dirent[] => quietly(() => readdirSync(folder, { withFileTypes: true })) ?? [];

function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [] : [dirname(folder), ...ancestorsOf(dirname(folder))];
}

/** Reads every `.env*` file in and below `roots`, above them (where loaders look too) and directly in `others`. */
export async function readDotenvFiles(roots: string[], others: string[]): Promise<DotenvFindings> {
  const findings: DotenvFindings = { defined: new Map(), doubt: null };

  function read(file: string): void {
    const stats = quietly(() => statSync(file));
    // A dangling link, a virtual environment, or a link to /dev/null.
    if (!stats || stats.isDirectory() || stats.isCharacterDevice()) return;
    // A password manager may serve the file through a pipe, which must not be drained.
    const bytes = stats.isFile() && stats.size <= LARGEST_FILE ? quietly(() => readFileSync(file)) : undefined;
    if (!bytes) findings.doubt ??= `${file} cannot be read`;
    // Names are ASCII, so without its zero bytes a UTF-16 file reads like any other.
    for (const [, name] of bytes?.toString('latin1').replaceAll('\0', '').matchAll(DEFINITION) ?? []) {
      if (!findings.defined.has(name!.toUpperCase())) findings.defined.set(name!.toUpperCase(), file);
    }
  }

  /** Returns the subfolders. */
  function visit(folder: string): string[] {
    const entries = entriesOf(folder);
    for (const { name } of entries) if (name.startsWith('.env')) read(join(folder, name));
    return entries
      .filter((one) => one.isDirectory() && !NOT_THE_USERS.has(one.name))
      .map((one) => join(folder, one.name));
  }

  const folders = roots.map((root) => resolve(root));
  const above = folders.flatMap(ancestorsOf);
  for (const [index, folder] of folders.entries()) {
    if (index === MOST_FOLDERS) {
      findings.doubt ??= 'the workspace has too many folders to search for .env files';
      break;
    }
    for (const subfolder of visit(folder)) folders.push(subfolder);
    if (index % 256 === 255) await setImmediate();
  }
  for (const folder of [...above, ...others]) visit(folder);
  return findings;
}
