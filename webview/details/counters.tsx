import { Fragment, type JSX } from 'preact';
import { formatCount, formatDuration, formatUsd } from '../../src/core/format.js';
import type { Row, TurnDetails } from '../../src/inspector/protocol.js';
import { Captured } from '../kit/text.js';
import { waitName } from '../words.js';

type Fact = [label: string, value: string | null];

function Facts({ title, facts }: { title: string; facts: Fact[] }): JSX.Element {
  return (
    <section class="stack">
      <h3>{title}</h3>
      <dl class="facts">
        {facts.map(
          ([label, value]) =>
            value && (
              <Fragment key={label}>
                <dt>{label}</dt>
                <dd>
                  <Captured text={value} />
                </dd>
              </Fragment>
            ),
        )}
      </dl>
    </section>
  );
}

function tokenFacts(row: Row, { usage, predictedRead, reusable, inputUsd }: TurnDetails): Fact[] {
  const predicted: Fact = ['Predicted read', predictedRead === null ? null : formatCount(predictedRead)];
  if (!usage) return [['Prompt', `~${formatCount(row.tokens)}, estimated`], predicted];
  const { prompt, read, write, output, writes = [] } = usage;
  return [
    ['Prompt', formatCount(prompt)],
    ['Left by the parent', row.parent === null ? null : formatCount(reusable)],
    predicted,
    ['Read', formatCount(read)],
    ['Written', write === null ? 'not counted by this provider' : formatCount(write)],
    ...writes.flatMap(({ ttlMs, tokens }): Fact[] =>
      ttlMs && tokens ? [[`Written for ${formatDuration(ttlMs)}`, formatCount(tokens)]] : [],
    ),
    ['Uncached', formatCount(prompt - read - (write ?? 0))],
    ['Output', formatCount(output)],
    [
      'Cost at list prices',
      row.costUsd === null ? 'unknown price' : `${formatUsd(row.costUsd)}, input ${formatUsd(inputUsd)}`,
    ],
  ];
}

export function Counters({ row, details }: { row: Row; details: TurnDetails }): JSX.Element {
  const { startedAt, gapMs, firstByteMs } = row;
  const exchange: Fact[] = [
    ['Started', startedAt === null ? null : new Date(startedAt).toLocaleString()],
    ['After its parent', gapMs === null ? null : formatDuration(Math.max(0, gapMs))],
    ['First token after', firstByteMs === null ? null : formatDuration(firstByteMs)],
    ['Then called', details.toolCalls.length > 0 ? waitName(details.toolCalls) : null],
    ...details.facts,
  ];
  return (
    <div class="thirds">
      <Facts title="Tokens" facts={tokenFacts(row, details)} />
      <section class="stack">
        <h3>As the source gave them</h3>
        {details.rawUsage === null ? (
          <p class="muted">{details.usage ? 'The log keeps no raw counters.' : 'The reply held no counters.'}</p>
        ) : (
          <pre class="card raw">
            <Captured text={JSON.stringify(details.rawUsage, null, 2)} />
          </pre>
        )}
      </section>
      <Facts title="Exchange" facts={exchange} />
    </div>
  );
}
