// Usage: npm run bench [-- NAME...]. Each NAME.bench.ts beside this file exports a function that yields rows.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import type { Row } from './row.js';

const wanted = process.argv.slice(2);
const names = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.bench.ts'))
  .map((file) => file.replace('.bench.ts', ''));
const unknown = wanted.filter((name) => !names.includes(name));
if (unknown.length > 0) throw new Error(`No benchmark named ${unknown.join(', ')}. There are: ${names.join(', ')}.`);

const figure = (value: number) => String(Number(value.toPrecision(3)));

function line({ work, unit, value, baseline, maxRatio, max }: Row) {
  const ratio = baseline && value / baseline.value;
  const met = maxRatio !== undefined ? ratio! <= maxRatio : max !== undefined ? value <= max : undefined;
  const target = maxRatio !== undefined ? `${maxRatio}×` : max !== undefined ? `${max} ${unit}` : '';
  const beside = baseline ? `${figure(ratio!)}× ${baseline.name} (${figure(baseline.value)} ${unit})` : '';
  return `| ${work} | ${figure(value)} ${unit} | ${beside} | ${target}${met === false ? ', missed' : ''} |`;
}

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.versions.node}`);
for (const name of wanted.length > 0 ? wanted : names) {
  console.log(`\n${name}\n\n| Work | Measured | Beside | Target |\n| --- | --- | --- | --- |`);
  const { default: measure } = await import(`./${name}.bench.ts`);
  for await (const row of measure()) console.log(line(row));
}
