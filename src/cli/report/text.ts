import { styleText } from 'node:util';
import { explainTurn, labelOf } from '../../core/analysis/explain.js';
import type { Session } from '../../core/analysis/session.js';
import {
  formatCount,
  formatDuration,
  formatShare,
  formatTokens,
  formatUsd,
  plural,
  printable,
  shorten,
} from '../../core/format.js';
import type { Finding, Turn, Verdict } from '../../core/turn.js';
import type { Source } from '../../sources/source.js';

type Style = Parameters<typeof styleText>[0];

const styled = (style: Style, text: string): string => (process.stdout.hasColors?.() ? styleText(style, text) : text);

const MARKS: Record<Verdict, [string, Style]> = {
  hit: ['✓', 'green'],
  miss: ['✗', 'red'],
  cold: ['○', 'dim'],
  unknown: ['?', 'dim'],
};
/** In a longer session, runs of hits are folded. */
const TURNS_IN_FULL = 40;
const BAR_CELLS = 20;

function columns(number: string, thread: string, gap: string, bar: string, ...figures: string[]): string {
  return `${number.padStart(5)}  ${thread.padEnd(14)} ${gap.padStart(11)}  ${bar} ${figures.map((one) => one.padStart(8)).join('')}`;
}

function turnLine(turn: Turn, longest: number): string {
  const { usage, tokens } = turn;
  const cells = (count: number): number => Math.round((BAR_CELLS * count) / longest);
  const read = cells(usage?.read ?? 0);
  const bar = ('█'.repeat(read) + '░'.repeat(Math.max(read > 0 ? 0 : 1, cells(tokens) - read))).padEnd(BAR_CELLS);
  const [mark, style] = MARKS[turn.verdict];
  const more = turn.verdict === 'miss' && turn.changes.length > 1 ? ` +${turn.changes.length - 1}` : '';
  const line = columns(
    String(turn.index + 1),
    shorten(printable(turn.thread.name), 14),
    turn.gapMs === null ? '' : formatDuration(turn.gapMs),
    bar,
    `${usage ? '' : '~'}${formatTokens(tokens)}`,
    formatShare(usage?.prompt ? usage.read / usage.prompt : null),
    turn.costUsd === null ? '–' : formatUsd(turn.costUsd),
  );
  return `${line}  ${styled(style, `${mark} ${labelOf(turn)}${more}`)}`;
}

function* turnLines(turns: readonly Turn[], all: boolean): Generator<string> {
  const longest = turns.reduce((most, { tokens }) => Math.max(most, tokens), 1);
  const quiet = (turn: Turn | undefined): boolean => turn?.verdict === 'hit' && turn.outcome === 'complete';
  yield styled(
    'dim',
    `${columns('#', 'thread', 'gap', '█ read ░ paid'.padEnd(BAR_CELLS), 'prompt', 'read', 'cost')}  verdict`,
  );
  let folded = 0;
  for (const [index, turn] of turns.entries()) {
    if (!all && turns.length > TURNS_IN_FULL && quiet(turn) && quiet(turns[index - 1]) && quiet(turns[index + 1])) {
      folded++;
      continue;
    }
    if (folded > 0) yield styled('dim', `       ⋯ ${plural(folded, 'more hit')}`);
    folded = 0;
    yield turnLine(turn, longest);
  }
}

function* findingLines({ title, turns, savesUsd, deliberate, worst, change, cause, fix }: Finding): Generator<string> {
  const worth =
    savesUsd === null
      ? 'price unknown'
      : deliberate
        ? `deliberate, cost ${formatUsd(savesUsd)}`
        : `${cause === 'unexplained' ? 'cost' : 'fixing it saves'} ${formatUsd(savesUsd)}`;
  yield `\n  ${styled('bold', printable(title))} · ${plural(turns.length, 'turn')} · ${worth}`;
  const said = worst.cause === cause ? explainTurn(worst).sentence : `Behind another fault, ${change!.summary}.`;
  yield `    Turn ${worst.index + 1}: ${printable(said)}`;
  if (change)
    yield styled(
      'dim',
      `    ${printable(change.path)}${change.offset === null ? '' : ` · byte ${formatCount(change.offset)}`} · layer L${change.layer}`,
    );
  if (change?.blockCount === 1 && change.baseBlockCount === 1) {
    yield styled('red', `    - ${printable(change.before)}`);
    yield styled('green', `    + ${printable(change.after)}`);
  }
  yield `    Fix: ${printable(fix)}`;
}

/** One session for a terminal. `all` lists every turn of a long one. */
export function* sessionText(session: Session, source: Source, all = false): Generator<string> {
  const { totals, turns } = session;
  const models = [...new Set(turns.map(({ model }) => model))].join(', ');
  yield `${styled('bold', printable(source.title))} · ${source.format} · ${[printable(shorten(models, 80)), plural(totals.turns, 'turn')].filter(Boolean).join(' · ')}`;
  for (const notice of source.notices) yield styled('yellow', printable(notice));
  if (turns.length === 0) {
    yield 'It holds no model request.';
    return;
  }
  if (source.simulated) yield styled('yellow', 'The provider is simulated: its counters come from the cache model.');

  const tokens = [totals.read, totals.write, totals.prompt - totals.read - totals.write].map(formatTokens);
  const unpriced =
    totals.unpriced > 0 && totals.costUsd !== null
      ? `, without ${plural(totals.unpriced, 'turn')} of unknown price`
      : '';
  const dollars =
    totals.costUsd === null
      ? 'price unknown'
      : `${formatUsd(totals.costUsd)} at list prices${unpriced} · ${formatUsd(totals.avoidableUsd)} avoidable`;
  yield totals.readShare === null
    ? 'No reply has cache counters.\n'
    : `${formatShare(totals.readShare)} read from cache · ${tokens[0]} read, ${tokens[1]} written, ${tokens[2]} uncached · ${dollars}\n`;
  yield* turnLines(turns, all);

  const findings = session.findings();
  if (findings.length > 0) yield `\n${styled('bold', 'Findings')} ${styled('dim', '(savings are simulated)')}`;
  else if (totals.readShare !== null) yield '\nNo misses.';
  for (const finding of findings) yield* findingLines(finding);

  const remarks = new Map<string, string>();
  for (const { index, warnings, verdict, change } of turns) {
    const unconfirmed =
      verdict === 'unknown' && change
        ? [
            {
              kind: change.kind,
              message: `${change.summary}, at ${change.path}${change.offset === null ? '' : `, byte ${formatCount(change.offset)}`}.`,
            },
          ]
        : [];
    for (const { kind, message } of [...unconfirmed, ...warnings])
      if (!remarks.has(kind)) remarks.set(kind, `  Turn ${index + 1}: ${printable(message)}`);
  }
  if (remarks.size > 0) yield* [`\n${styled('bold', 'Warnings')}`, ...remarks.values()];
}
