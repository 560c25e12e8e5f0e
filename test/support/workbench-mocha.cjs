// Runs inside the extension host. A killed host exits 0, so the result goes to a file.
const { writeFileSync } = require('node:fs');
const Mocha = require('mocha');

exports.run = () =>
  new Promise((resolve) => {
    const suite = process.env.WARMTRACE_SUITE;
    const failures = [];
    const runner = new Mocha({ timeout: 60_000, color: false })
      .addFile(suite)
      .run(() => resolve(writeFileSync(`${suite}.json`, JSON.stringify({ passes: runner.stats.passes, failures }))))
      .on('fail', (test, error) => failures.push(`${test.fullTitle()}: ${error.stack}`));
  });
