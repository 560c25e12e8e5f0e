import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file of this package's build, wherever the package is installed. Not for the CommonJS bundles. */
export function builtFile(name: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('warmtrace/package.json')), 'dist', name);
}
