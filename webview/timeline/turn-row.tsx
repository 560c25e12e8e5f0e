import type { JSX } from 'preact';
import { formatDuration, formatShare, formatTokens, formatUsd } from '../../src/core/format.js';
import type { Row } from '../../src/inspector/protocol.js';
import { Icon } from '../kit/icon.js';
import { can, change, select, state } from '../store.js';
import { roughDuration, shareRead, threadName, waitName } from '../words.js';
import { Bar, describeBar } from './bar.js';
import { Verdict } from './verdict.js';

const ROW_HEIGHT = 24;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const heightOf = (row: Row): number => (row.idle ? 2 * ROW_HEIGHT : ROW_HEIGHT);

const COLUMNS = {
  turn: '#',
  thread: 'Thread',
  gap: 'Gap',
  layers: '',
  prompt: 'Prompt',
  read: 'Read',
  cost: 'Cost',
  lost: 'Lost',
  ttft: 'TTFT',
  verdict: 'Verdict',
};

export function ColumnHeads({ scale }: { scale: number }): JSX.Element {
  return (
    <div class="turn heads" role="row" aria-rowindex={1}>
      {Object.entries(COLUMNS).map(([name, label]) => (
        <span key={name} role="columnheader" class={`col-${name}`} aria-label={label ? undefined : 'Layers'}>
          {label || (
            <>
              <span>0</span>
              <span>{formatTokens(scale)} tokens</span>
            </>
          )}
        </span>
      ))}
    </div>
  );
}

function Idle({ gapMs, idle }: { gapMs: number; idle: NonNullable<Row['idle']> }): JSX.Element {
  const { waitedFor, expiredForMs } = idle;
  return (
    <span class={`idle clip ${expiredForMs === null ? 'muted' : 'warn'}`} role="gridcell">
      <Icon name="watch" /> idle {formatDuration(gapMs)} waiting for{' '}
      {waitedFor.length > 0 ? <code>{waitName(waitedFor)}</code> : waitName([])}
      {expiredForMs !== null && ` · the cache's lifetime ended ${formatDuration(expiredForMs)} earlier`}
    </span>
  );
}

interface Props {
  row: Row;
  /** Among the rows that the filter shows. */
  place: number;
  top: number;
  scale: number;
}

export function TurnRow({ row, place, top, scale }: Props): JSX.Element {
  const { selected, base, rows, threads } = state;
  const { index, gapMs, idle, firstByteMs, costUsd, lostUsd } = row;
  const compared = index === (base ?? rows[selected ?? -1]?.parent);
  const main = threads[row.thread]?.kind === 'main';
  const description = describeBar(row);
  function onClick({ shiftKey }: MouseEvent): void {
    if (shiftKey && selected !== null && index !== selected && can('analyse')) change({ base: index, pinned: true });
    else select(index);
  }
  return (
    <div
      id={`turn-${index}`}
      class={`turn ${idle ? 'after-idle' : ''} ${compared ? 'compared' : ''}`}
      role="row"
      aria-rowindex={place + 2}
      aria-selected={index === selected}
      style={{ top: `${top}px` }}
      onClick={onClick}
    >
      {idle && gapMs !== null && <Idle gapMs={gapMs} idle={idle} />}
      <span role="gridcell" class="col-turn" title={row.startedAt === null ? undefined : MOMENT.format(row.startedAt)}>
        {index + 1}
      </span>
      <span
        role="gridcell"
        class={`col-thread clip ${main ? 'muted' : 'branch'}`}
        title={`${threadName(row.thread)} · ${row.model}`}
      >
        {threadName(row.thread)}
      </span>
      <span role="gridcell" class="col-gap">
        {gapMs !== null && roughDuration(gapMs)}
      </span>
      <span role="gridcell" class="col-layers" title={description} aria-label={description}>
        <Bar row={row} scale={scale} />
      </span>
      <span role="gridcell" class="col-prompt">
        {row.tokens > 0 ? `${row.read === null ? '~' : ''}${formatTokens(row.tokens)}` : '–'}
      </span>
      <span role="gridcell" class="col-read">
        {formatShare(shareRead(row))}
      </span>
      <span role="gridcell" class="col-cost">
        {costUsd !== null ? formatUsd(costUsd) : row.read === null ? '–' : <span title="Unknown price">?</span>}
      </span>
      <span role="gridcell" class={`col-lost ${row.deliberate ? 'muted' : 'miss'}`}>
        {lostUsd ? formatUsd(lostUsd) : ''}
      </span>
      <span role="gridcell" class="col-ttft">
        {firstByteMs !== null && formatDuration(firstByteMs)}
      </span>
      <span role="gridcell" class="col-verdict">
        <Verdict row={row} />
      </span>
    </div>
  );
}
