/** All that the page knows, and the ways it changes. */
import { useReducer } from 'preact/hooks';
import type {
  Ability,
  DetailTab,
  FindingRow,
  Row,
  Summary,
  Target,
  ThreadRow,
  Update,
  View,
} from '../src/inspector/protocol.js';
import { connect } from './host/connect.js';

/** What the user chose. It outlives a reload. */
interface Choices {
  selected: number | null;
  /** The user picked the selection, so new turns leave it alone. */
  pinned: boolean;
  /** The turn to compare with in place of the parent. */
  base: number | null;
  tab: DetailTab;
  view: View;
  compareWith: string | null;
  filter: string;
  /** Null while the timeline is at its end, where it stays as turns arrive. */
  scrollTop: number | null;
  /** The timeline's share of the height that it splits with the details. */
  split: number;
}

interface State extends Choices {
  abilities: Ability[];
  summary: Summary | null;
  /** The host's time less the page's. */
  skew: number;
  rows: Row[];
  threads: ThreadRow[];
  findings: FindingRow[];
  /** Grows when the session is read anew, so that nothing fetched before is kept. */
  generation: number;
  /** Grows as findings arrive: often enough for slow views to follow the session. */
  revision: number;
  /** Grows when the list of sessions changes. */
  listRevision: number;
  /** All rows of the first pass are here. */
  loaded: boolean;
  /** A request for the timeline to scroll to a turn. */
  reveal: { turn: number; align: 'auto' | 'center' } | null;
  /** A miss that arrived while the user was looking elsewhere. */
  unseenMiss: number | null;
  message: { text: string; failed: boolean } | null;
  disconnected: boolean;
}

/** A session whose newest turn is younger than this counts as running. */
export const LIVE_MS = 120_000;

/** A difference between the two clocks below this is taken for the time that a message took. */
const LATENCY_MS = 3000;

const DEFAULTS: Choices = {
  selected: null,
  pinned: false,
  base: null,
  tab: 'why',
  view: 'timeline',
  compareWith: null,
  filter: '',
  scrollTop: 0,
  split: 0.48,
};

const connection = connect(
  {
    update: receive,
    findings: receiveFindings,
    show,
    sessionsChanged: () => change({ listRevision: state.listRevision + 1 }),
  },
  () => change({ disconnected: true }),
);
export const { host, place } = connection;

export const state: Readonly<State> = {
  ...DEFAULTS,
  ...(connection.saved as Partial<Choices> | null),
  abilities: [],
  summary: null,
  skew: 0,
  rows: [],
  threads: [],
  findings: [],
  generation: 0,
  revision: 0,
  listRevision: 0,
  loaded: false,
  reveal: null,
  unseenMiss: null,
  message: null,
  disconnected: false,
};

let redraw = (): void => {};

export function start(): void {
  attempt(async () => change({ abilities: await host.ready() }));
}

/** For the root component, which redraws the rest. */
export function useStore(): void {
  const [, bump] = useReducer((count: number) => count + 1, 0);
  redraw = () => bump(undefined);
}

/** Changes the state without a redraw. */
export function remember(patch: Partial<State>): void {
  Object.assign(state, patch);
  if (!Object.keys(patch).some((key) => key in DEFAULTS)) return;
  connection.save(Object.fromEntries(Object.entries(state).filter(([key]) => key in DEFAULTS)));
}

export function change(patch: Partial<State>): void {
  remember(patch);
  redraw();
}

export const can = (ability: Ability): boolean => state.abilities.includes(ability);

const hostNow = (): number => Date.now() + state.skew;

export function isLive(): boolean {
  const { summary, rows, disconnected } = state;
  const newest = rows.at(-1)?.startedAt;
  if (disconnected || !summary?.now || summary.status.state !== 'following' || !newest) return false;
  return Math.abs(hostNow() - newest) < LIVE_MS;
}

/** Runs something that the user asked for, and tells them if it fails. */
export function attempt(action: () => Promise<unknown>): void {
  action().catch(({ message }: Error) => change({ message: { text: message, failed: true } }));
}

export function copy(what: string, text: () => Promise<string>): void {
  attempt(async () => {
    await navigator.clipboard.writeText(await text());
    change({ message: { text: `Copied ${what}.`, failed: false } });
  });
}

export function select(turn: number, align: 'auto' | 'center' = 'auto'): void {
  const unseenMiss = turn === state.unseenMiss ? null : state.unseenMiss;
  change({ selected: turn, pinned: true, base: null, view: 'timeline', reveal: { turn, align }, unseenMiss });
}

/** Goes to the newest turn and lets new ones take the selection again. */
export function follow(): void {
  change({
    selected: state.rows.length - 1,
    pinned: false,
    base: null,
    scrollTop: null,
    reveal: null,
    unseenMiss: null,
  });
}

function show({ turn, tab, view, compareWith }: Target): void {
  if (turn !== undefined) {
    remember({ filter: '', tab: 'why' });
    select(turn, 'center');
  }
  if (tab) change({ tab, view: 'timeline' });
  if (view) change({ view });
  if (compareWith) change({ compareWith, view: 'compare' });
}

const isMiss = (row: Row | undefined): boolean => row?.verdict === 'miss';

function costliestMiss(rows: Row[]): Row | undefined {
  const byLoss = (a: Row, b: Row): number =>
    Number(a.deliberate) - Number(b.deliberate) || (b.lostUsd ?? 0) - (a.lostUsd ?? 0) || b.lostTokens - a.lostTokens;
  return rows.filter(isMiss).sort(byLoss)[0];
}

function chooseFirstTurn(): void {
  const { rows, selected, pinned, scrollTop } = state;
  if ((pinned || scrollTop !== null) && selected !== null && selected < rows.length) return;
  const worst = isLive() ? undefined : costliestMiss(rows);
  remember({ pinned: false, base: null });
  if (worst) remember({ selected: worst.index, scrollTop: 0, reveal: { turn: worst.index, align: 'center' } });
  else remember({ selected: (rows.findLast(isMiss) ?? rows.at(-1))?.index ?? null, scrollTop: null, reveal: null });
}

/** A miss stays in view until the next miss, so that a hit a second later does not take it away. */
function followNewTurns(added: Row[]): void {
  const miss = added.findLast(isMiss);
  if (state.pinned || state.scrollTop !== null) {
    if (miss) remember({ unseenMiss: miss.index });
  } else if (miss || !isMiss(state.rows[state.selected ?? -1])) {
    remember({ selected: (miss ?? added.at(-1)!).index, base: null });
  }
}

function receiveFindings(findings: FindingRow[]): void {
  const { selected, pinned, scrollTop, revision } = state;
  // The first cards take room from the timeline, which may push the turn it opened on out of view.
  if (revision === 0 && !connection.saved && !pinned && scrollTop !== null && selected !== null)
    remember({ reveal: { turn: selected, align: 'center' } });
  change({ findings, revision: revision + 1 });
}

function receive({ from, rows: added, more, threads: named, summary }: Update): void {
  if (from < state.rows.length) {
    remember({ generation: state.generation + 1, loaded: false, findings: [], unseenMiss: null });
  }
  const rows = added.length > 0 || from < state.rows.length ? state.rows.slice(0, from).concat(added) : state.rows;
  const threads = named.length > 0 ? [...state.threads] : state.threads;
  for (const thread of named) threads[thread.index] = thread;
  const skew = (summary.now ?? Date.now()) - Date.now();
  remember({ rows, threads, summary, skew: Math.abs(skew) > LATENCY_MS ? skew : 0 });

  if (state.loaded && added.length > 0) followNewTurns(added);
  if (!state.loaded && !more && summary.status.state !== 'reading') {
    remember({ loaded: true });
    chooseFirstTurn();
  }
  redraw();
}
