import './header.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import {
  formatCount,
  formatDuration,
  formatShare,
  formatTokens,
  formatUsd,
  plural,
  printable,
} from '../../src/core/format.js';
import type { Row, Summary, View } from '../../src/inspector/protocol.js';
import { showShortcuts } from '../keys.js';
import { IconButton } from '../kit/controls.js';
import { Stat } from '../kit/stat.js';
import { Tabs, type Tab } from '../kit/tabs.js';
import { useTime } from '../kit/use-time.js';
import { attempt, can, change, host, isLive, LIVE_MS, state } from '../store.js';
import { Countdowns } from './countdowns.js';

function medianFirstByte(rows: Row[]): number | undefined {
  const times = Float64Array.from(
    rows.flatMap((row) => (row.outcome === 'complete' ? (row.firstByteMs ?? []) : [])),
  ).sort();
  return times[times.length >> 1];
}

function modelsOf(rows: Row[]): string[] {
  const tokens = new Map<string, number>();
  for (const row of rows) if (row.model) tokens.set(row.model, (tokens.get(row.model) ?? 0) + row.tokens);
  return [...tokens].sort((a, b) => b[1] - a[1]).map(([model]) => printable(model));
}

/** Today goes without saying. */
function dayOf(time: number | null | undefined): string | null {
  const day = (date: Date): string => date.toLocaleDateString(undefined, { dateStyle: 'medium' });
  return time && new Date(time).toDateString() !== new Date().toDateString() ? day(new Date(time)) : null;
}

function Marks({ summary }: { summary: Summary }): JSX.Element {
  const { rows, skew } = state;
  useTime(LIVE_MS, (rows.at(-1)?.startedAt ?? 0) - skew + LIVE_MS);
  const kept = useMemo(() => new Set(rows.map(({ fidelity }) => fidelity)), [rows]);
  const { unpriced } = summary.totals;
  return (
    <>
      {isLive() && <span class="badge hit">● live</span>}
      {summary.simulated && (
        <span class="badge warn" title="The counters come from Warmtrace's stand-in provider, not from a real one.">
          simulated provider
        </span>
      )}
      {kept.has('rebuilt') && (
        <span
          class="badge"
          title="Requests were put together again from parsed data, so byte offsets are not the wire's."
        >
          rebuilt
        </span>
      )}
      {kept.has('none') && (
        <span class="badge" title="Without a request there are no layers and no diff.">
          {kept.size > 1 ? 'partly counters only' : 'counters only'}
        </span>
      )}
      {unpriced > 0 && (
        <span class="badge warn" title="Dollar figures leave these out. The prices setting adds a model.">
          {plural(unpriced, 'turn')} with no known price
        </span>
      )}
    </>
  );
}

function Counters({ totals }: Pick<Summary, 'totals'>): JSX.Element {
  const { rows } = state;
  const firstByte = useMemo(() => medianFirstByte(rows), [rows]);
  const { prompt, read, write, readShare, costUsd, inputUsd, avoidableUsd, misses } = totals;
  const meant = useMemo(() => rows.filter(({ deliberate }) => deliberate).length, [rows]);
  const tokens = [read, write, prompt - read - write];
  return (
    <div class="counters" role="group" aria-label="Counters">
      <Stat value={formatShare(readShare)} label="read from cache" />
      <Stat
        value={
          readShare === null
            ? '–'
            : tokens.map((count, place) => (
                <>
                  {place > 0 && <span class="slash"> / </span>}
                  {formatTokens(count)}
                </>
              ))
        }
        label="read / written / uncached"
        title={`${tokens.map(formatCount).join(' / ')} tokens`}
      />
      <Stat
        value={formatUsd(costUsd)}
        label="cost at list prices"
        title={`Input ${formatUsd(inputUsd)}, the rest is output. A subscription is billed otherwise.`}
      />
      <Stat
        value={formatUsd(avoidableUsd)}
        label={
          readShare === null
            ? 'avoidable'
            : `avoidable · ${misses > meant ? plural(misses - meant, 'miss', 'misses') : meant > 0 ? `${plural(meant, 'flush', 'flushes')} apart` : 'no misses'}`
        }
        tone={avoidableUsd ? 'miss' : undefined}
        title="Paid again after misses. Deliberate flushes are left out."
      />
      {firstByte !== undefined && (
        <Stat
          value={formatDuration(firstByte)}
          label="to first token"
          title="Median time to the first byte of a reply"
        />
      )}
    </div>
  );
}

export function Header({ summary }: { summary: Summary }): JSX.Element {
  const { rows, view } = state;
  const [model, ...others] = useMemo(() => modelsOf(rows), [rows]);
  const views: Tab<View>[] = [{ id: 'timeline', label: 'Timeline' }];
  if (can('analyse')) views.push({ id: 'whatif', label: 'What If' });
  if (can('listSessions') || state.compareWith) views.push({ id: 'compare', label: 'Compare' });
  const about = [
    model && (others.length > 0 ? `${model} +${others.length}` : model),
    plural(rows.length, 'turn'),
    summary.format,
    dayOf(rows[0]?.startedAt),
  ];
  return (
    <header>
      <div class="masthead">
        <div class="line naming">
          <h1 class="clip" title={summary.title}>
            {printable(summary.title)}
          </h1>
          <span class="muted clip about" title={[model, ...others].join(', ')}>
            {about.filter(Boolean).join(' · ')}
          </span>
          <Marks summary={summary} />
        </div>
        {rows.length > 0 && (
          <div class="line">
            {views.length > 1 && (
              <Tabs label="Views" panel="view" tabs={views} chosen={view} onChoose={(view) => change({ view })} />
            )}
            {can('exportSession') && (
              <IconButton icon="export" label="Export session" onClick={() => attempt(host.exportSession)} />
            )}
            <IconButton icon="keys" label="Keyboard shortcuts" onClick={showShortcuts} />
          </div>
        )}
      </div>
      {rows.length > 0 && (
        <div class="gauges">
          <Counters totals={summary.totals} />
          <Countdowns clocks={summary.clocks} />
        </div>
      )}
    </header>
  );
}
