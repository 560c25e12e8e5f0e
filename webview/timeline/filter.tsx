import type { JSX } from 'preact';
import { formatCount } from '../../src/core/format.js';
import type { Row } from '../../src/inspector/protocol.js';
import { IconButton, TextField, Toggle } from '../kit/controls.js';
import { change, select, state } from '../store.js';

import { parseFilter } from './parse-filter.js';

const MISSES = 'is:miss';
const EXAMPLES = [
  'is:error',
  'is:changed',
  'thread:main',
  '-thread:side',
  'prompt:>50k',
  'read:<50%',
  'lost:>0.05',
  'gap:>5m',
  'turn:10-20',
];

export function filteredRows(): Row[] {
  const { rows, threads, filter } = state;
  if (filter.trim() === '') return rows;
  const { matches } = parseFilter(filter);
  return rows.filter((row) => matches(row, threads[row.thread]));
}

/** The selected turn stays in view if the filter lets it through. */
export function setFilter(filter: string): void {
  change({ filter, reveal: state.selected === null ? null : { turn: state.selected, align: 'center' } });
}

/** Selects the next miss that the filter shows, going round at the ends. */
export function stepToMiss(direction: 1 | -1): void {
  const misses = filteredRows().filter(({ verdict }) => verdict === 'miss');
  if (direction < 0) misses.reverse();
  const next = misses.find(({ index }) => (index - (state.selected ?? -1)) * direction > 0) ?? misses[0];
  if (next) select(next.index);
}

export function Filter({ shown }: { shown: number }): JSX.Element {
  const { filter, rows, summary } = state;
  const terms = filter.split(' ').filter(Boolean);
  const setTerm = (term: string, on: boolean): void =>
    setFilter([...terms.filter((one) => one !== term && !one.endsWith(':')), ...(on ? [term] : [])].join(' '));
  const { problem } = parseFilter(filter);
  const causes = state.findings.map(({ cause }) => `cause:${cause}`);
  // Only between terms, or they would cover the rows being sought.
  const suggestions = /(^|[ :])$/.test(filter) ? [...new Set([...causes, ...EXAMPLES])] : [];
  return (
    <div class="line filtering">
      <div class="filter">
        <TextField
          id="filter"
          label="Filter turns"
          hideLabel
          placeholder="Filter turns ( / )"
          value={filter}
          onInput={setFilter}
        />
        {/* Pressing a suggestion must not take the focus, which would hide it before the click. */}
        <div class="card suggestions line" onMouseDown={(event) => event.preventDefault()}>
          {suggestions.map((term) => (
            <button key={term} class="badge mono" tabIndex={-1} onClick={() => setTerm(term, true)}>
              {term}
            </button>
          ))}
          {problem && (
            <p class="warn" role="alert">
              {problem}
            </p>
          )}
        </div>
      </div>
      {Boolean(summary?.totals.misses) && (
        <>
          <Toggle label="Misses" checked={terms.includes(MISSES)} onChange={(on) => setTerm(MISSES, on)} />
          <span>
            <IconButton icon="up" label="Previous miss (p)" onClick={() => stepToMiss(-1)} />
            <IconButton icon="down" label="Next miss (n)" onClick={() => stepToMiss(1)} />
          </span>
        </>
      )}
      <span class="muted" role="status">
        {filter.trim() && `${formatCount(shown)} of ${formatCount(rows.length)}${problem ? ', one term ignored' : ''}`}
      </span>
    </div>
  );
}
