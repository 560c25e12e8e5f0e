// `node --require warmtrace/hook agent.js` records the model calls of the process that loads this.
import { watchSdks } from './call-site.js';
import { flushAtExit } from './call.js';
import { hookState, quietly } from './handover.js';
import { watchFetch } from './watch-fetch.js';
import { watchHttp } from './watch-http.js';

// It can be loaded twice: by NODE_OPTIONS from the installed copy, and by a flag from the package.
if (!hookState.installed) {
  hookState.installed = true;
  for (const watch of [watchFetch, watchHttp, watchSdks]) quietly(watch);
  process.on('exit', () => quietly(flushAtExit));
}
