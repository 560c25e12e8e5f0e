import { join } from 'node:path';
import { write } from './agent-logs.js';

/** Writes files by relative path beneath `root`, and returns `root`. */
export function writeFiles(root: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) write(join(root, path), content);
  return root;
}
