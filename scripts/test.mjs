// Usage: npm test [-- SUITE...]. Installs what the suites need, and names each one that cannot run here.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build, installFromCondaForge, run } from './install.mjs';
import { codeServer, findChromium, findDesktopEditor, llamaCpp, root } from './programs.mjs';

const needChromium = () =>
  findChromium() ? undefined : 'install Chromium or Chrome, or name it in WARMTRACE_CHROMIUM';

/** For each folder of test/, gets what it needs and returns how to get what is still missing. */
const SUITES = {
  unit: () => undefined,
  proxy: () => undefined,
  cli: () => undefined,
  engine: () => installFromCondaForge(llamaCpp),
  browser: needChromium,
  editor: () => needChromium() ?? installFromCondaForge(codeServer),
};
/** The part of the editor suite that desktop VS Code can run, with no browser. */
const EXTENSION_HOST_TESTS = 'test/editor/host.test.ts';

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const unknown = wanted.filter((name) => !Object.hasOwn(SUITES, name));
if (unknown.length > 0) {
  console.error(`No suite is named ${unknown.join(', ')}. There are: ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}

build();

const paths = [];
const skips = [];
for (const name of wanted) {
  const missing = SUITES[name]();
  if (!missing) {
    paths.push(`test/${name}/`);
  } else if (name === 'editor' && findDesktopEditor()) {
    paths.push(EXTENSION_HOST_TESTS);
    skips.push(`the editor tests that drive the workbench: ${missing}`);
  } else {
    skips.push(`the ${name} tests: ${missing}`);
  }
}

let passed = 0;
let failed = 0;
if (paths.length > 0) {
  const results = join(root, 'test-results', 'vitest.json');
  rmSync(results, { force: true });
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${results}`];
  const succeeded = run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...reporters, ...paths]);
  for (const file of existsSync(results) ? JSON.parse(readFileSync(results, 'utf8')).testResults : []) {
    const having = (...statuses) => file.assertionResults.filter(({ status }) => statuses.includes(status));
    passed += having('passed').length;
    // A file that fails to load, or whose set-up fails, has no failed test to count.
    if (file.status === 'failed') failed += having('failed').length || 1;
    else
      skips.push(...having('skipped', 'pending', 'todo').map((test) => `${relative(root, file.name)}: ${test.title}`));
  }
  // So has an error thrown outside any test.
  if (!succeeded) failed ||= 1;
}

const skipsFail = process.env.CI === 'true';
for (const skip of skips) console.log(`${skipsFail ? 'Failed, since CI allows no skip,' : 'Skipped'} ${skip}.`);
if (skipsFail) failed += skips.length;
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
