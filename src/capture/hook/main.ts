// `node --require warmtrace/hook agent.js` records the model calls of the process that loads this.
import childProcess from 'node:child_process';
import { watchSdks } from './call-site.js';
import { flushAtExit, writeEnded } from './call.js';
import { hookState, quietly } from './handover.js';
import { tap } from './tap.js';
import { watchFetch } from './watch-fetch.js';
import { watchHttp } from './watch-http.js';

/** A tool that blocks would keep the turn that asked for it, and its countdown, off the screen until it ends. */
function watchBlockingTools(): void {
  for (const name of ['execSync', 'execFileSync', 'spawnSync'] as const) tap(childProcess, name, writeEnded);
}

// It can be loaded twice: by NODE_OPTIONS from the installed copy, and by a flag from the package.
if (!hookState.installed) {
  hookState.installed = true;
  for (const watch of [watchFetch, watchHttp, watchSdks, watchBlockingTools]) quietly(watch);
  process.on('exit', () => quietly(flushAtExit));
}
