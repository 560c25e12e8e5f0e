// Preloaded into a forked process, it answers each message with what the process has used.
const { existsSync, readdirSync, readFileSync } = require('node:fs');

/** On Linux, getrusage starts from the peak of the process that forked this one. */
function peakBytes() {
  if (!existsSync('/proc/self/status')) return process.resourceUsage().maxRSS * 1024;
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;
}

process.on('message', (collect) => {
  if (collect) {
    require('node:v8').setFlagsFromString('--expose-gc');
    const gc = require('node:vm').runInNewContext('gc');
    // Buffers are freed one collection later.
    for (let pass = 0; pass < 2; pass++) gc();
  }
  const { user, system } = process.cpuUsage();
  const { heapUsed, external } = process.memoryUsage();
  process.send({
    cpuSeconds: (user + system) / 1e6,
    peakMb: peakBytes() / 1e6,
    liveMb: (heapUsed + external) / 1e6,
    handles: existsSync('/dev/fd') ? readdirSync('/dev/fd').length : NaN,
  });
});
