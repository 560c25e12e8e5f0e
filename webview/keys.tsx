import { Fragment, type JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { DETAIL_TABS } from './details/details.js';
import { change, follow, select, state } from './store.js';
import { stepToMiss } from './timeline/filter.js';

const HELP = [
  ['↑ ↓ PgUp PgDn Home End', 'Move through the turns'],
  ['n p', 'Next and previous miss'],
  ['u', 'Go to the parent turn'],
  ['f', 'Follow new turns'],
  ['Enter', 'Go to the details'],
  ['Esc', 'Back to the timeline'],
  ['1 2 3 4 5', 'Why, Bytes, Blocks, Counters, Request'],
  ['Shift+click', 'Compare the selected turn with that one'],
  ['/', 'Filter'],
  ['?', 'This list'],
] as const;

export const focusOn = (id: string): void => document.getElementById(id)?.focus();

export const showShortcuts = (): void => void document.getElementById('shortcuts')!.togglePopover();

const ACTIONS: Record<string, () => void> = {
  n: () => stepToMiss(1),
  p: () => stepToMiss(-1),
  u: () => {
    const parent = state.rows[state.selected ?? -1]?.parent;
    if (typeof parent === 'number') select(parent);
  },
  f: follow,
  '/': () => focusOn('filter'),
  '?': showShortcuts,
  ...Object.fromEntries(
    Object.keys(DETAIL_TABS).map((tab, place) => [place + 1, () => change({ tab: tab as keyof typeof DETAIL_TABS })]),
  ),
};

function onKeyDown(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || state.view !== 'timeline') return;
  if (event.key === 'Escape') return focusOn('turns');
  const action = ACTIONS[event.key];
  if (!action || (event.target as Element).matches('vscode-text-field, select')) return;
  event.preventDefault();
  action();
}

export function Shortcuts(): JSX.Element {
  useLayoutEffect(() => addEventListener('keydown', onKeyDown), []);
  return (
    <div id="shortcuts" class="card shortcuts" popover="auto" role="dialog" aria-label="Keyboard shortcuts">
      <h2>Keyboard shortcuts</h2>
      <dl class="facts">
        {HELP.map(([keys, meaning]) => (
          <Fragment key={keys}>
            <dt class="line">
              {keys.split(' ').map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </Fragment>
        ))}
      </dl>
    </div>
  );
}
