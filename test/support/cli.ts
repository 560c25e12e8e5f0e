import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { root, scratchEnvironment } from './programs.js';

/** Runs the built command in `folder`, which is also its home. */
export function warmtrace(folder: string, args: string[], env = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd: folder, env: scratchEnvironment(folder, env) };
    execFile(process.execPath, [join(root, 'dist/cli.js'), ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr }),
    );
  });
}
