// A second extension in the same host, which reports over loopback what that process has used since it was last asked.
const { writeFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { homedir } = require('node:os');
const { join } = require('node:path');
const { monitorEventLoopDelay } = require('node:perf_hooks');

exports.activate = () => {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  let [cpu, time] = [process.cpuUsage(), performance.now()];
  const server = createServer((request, response) => {
    const { user, system } = process.cpuUsage(cpu);
    const cpuPercent = (user + system) / 10 / (performance.now() - time);
    response.end(JSON.stringify({ cpuPercent, longestBlockMs: delays.max / 1e6 }));
    [cpu, time] = [process.cpuUsage(), performance.now()];
    delays.reset();
    // Watching for blocks takes CPU of its own.
    if (request.url === '/blocks') delays.enable();
    else delays.disable();
  });
  server.listen(0, '127.0.0.1', () => writeFileSync(join(homedir(), 'probe'), String(server.address().port)));
};
