// Usage: npm run accuracy -- PATH... Holds each turn's predicted read against the read that was reported.
import { formatShare } from '../../src/core/format.js';
import { analyse } from '../../src/inspector/analyse.js';
import { findSources } from '../../src/sources/open.js';

const groups = new Map();
for await (const source of findSources(process.argv.slice(2))) {
  if (source.simulated) continue;
  for (const turn of (await analyse(source)).turns) {
    // A first turn may read what was cached before the capture began.
    if (!turn.parent?.usage || !turn.usage || turn.predictedRead === null) continue;
    const name = `${turn.footprint.rules.name}${turn.shape ? '' : ', from a log'}`;
    groups
      .set(name, groups.get(name) ?? [])
      .get(name)
      .push(turn);
  }
}

console.log('| Rules | Turns | Exact | Within tolerance | Within 5% of the prompt | Misses | With a named cause |');
console.log('| --- | --- | --- | --- | --- | --- | --- |');
for (const [name, turns] of [...[...groups].sort(), ['All', [...groups.values()].flat()]]) {
  const within = (limit) =>
    formatShare(
      turns.filter((turn) => Math.abs(turn.predictedRead - turn.usage.read) <= limit(turn)).length / turns.length,
    );
  const tolerance = ({ footprint }) => footprint.rules.tolerance;
  const shares = [() => 0, tolerance, (turn) => Math.max(tolerance(turn), turn.usage.prompt / 20)].map(within);
  const misses = turns.filter(({ verdict }) => verdict === 'miss');
  const named = misses.filter(({ cause }) => cause !== 'unexplained');
  console.log(`| ${[name, turns.length, ...shares, misses.length, named.length].join(' | ')} |`);
}
