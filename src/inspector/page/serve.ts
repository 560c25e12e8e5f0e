import { createBirpc } from 'birpc';
import { InputError } from '../../core/input-error.js';
import type { Change, Clock, Finding, Turn } from '../../core/turn.js';
import type { LiveSession } from '../live-session.js';
import type { Ability, Channel, HostCalls, PageCalls, SessionChoice, Target } from '../protocol.js';
import { whatIfCalls } from '../whatif-calls.js';
import { Comparer } from './comparer.js';
import { blocksOf, changesBetween, detailsOf } from './details.js';
import { Feed } from './feed.js';

type Awaitable<T> = T | Promise<T>;

/** What the place that shows the page can do. The page offers only what is here, and shows what one throws. */
export interface PageHost {
  /** `change` is the one in view, or null where the two prompts do not differ. */
  openDiff?(turn: Turn, base: Turn, change: Change | null): Awaitable<void>;
  /** A short place such as `agent.ts:42`, or null where no line is known. */
  locate?(finding: Finding): Awaitable<string | null>;
  goToSource?(finding: Finding): Awaitable<void>;
  /** The page puts the text on the clipboard. */
  fixPrompt?(finding: Finding): Awaitable<string>;
  keepWarm?(clock: Clock): Awaitable<void>;
  exportSession?(): Awaitable<void>;
  /** The sessions that this one may be compared with. */
  listSessions?(): Awaitable<SessionChoice[]>;
  doctor?(): Awaitable<void>;
}

export interface ServedPage {
  /** Waits for the page if it has not loaded yet. */
  show(target: Target): void;
  sessionsChanged(): void;
  /** Leaves the session open. */
  close(): void;
}

type Served = {
  [Name in keyof HostCalls]: (
    ...args: Parameters<HostCalls[Name]>
  ) => Awaitable<ReturnType<HostCalls[Name]> | undefined>;
};

const MOST_BYTES_PER_CALL = 2 ** 20;

function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new InputError(`That ${what} is no longer in the session.`);
  return value;
}

/** Answers one page, through any number of reloads. */
export function servePage(live: LiveSession, channel: Channel, host: PageHost = {}): ServedPage {
  let feed: Feed | undefined;
  // A hidden webview drops messages, so a target is kept until a page confirms it.
  let target: Target | undefined;
  const comparer = new Comparer(live);
  const named = new Set<string | undefined>();
  const turnAt = (index: number): Turn => found(live.session.turns[index], 'turn');
  const findingAt = (key: string): Finding =>
    found(
      live.findings().find((one) => one.key === key),
      'finding',
    );
  const clockAt = (index: number): Clock =>
    found(
      live.session.clocks().find(({ thread }) => thread.index === index),
      'thread',
    );

  const calls: Served = {
    ...whatIfCalls(live),
    ready() {
      feed?.close();
      feed = new Feed(live, page);
      if (target) show(target);
      const actions = Object.entries(host).flatMap(([name, action]) => (action ? [name as Ability] : []));
      return ['analyse', ...actions];
    },
    cancel: () => live.cancel(),
    details: (turn, base, context) =>
      detailsOf(live.session, turnAt(turn), base === null ? null : turnAt(base), context),
    blocks: (turn) => blocksOf(live.session, turnAt(turn)),
    bytes: (turn, start, end) =>
      turnAt(turn)
        .body?.slice(Math.max(0, start), Math.min(end, start + MOST_BYTES_PER_CALL))
        .toString('base64') ?? '',
    async compare(path, swapped) {
      const known = named.has(path) || (await host.listSessions?.())?.some((choice) => choice.path === path);
      if (!known) throw new InputError('That session is no longer on the list. Choose it again.');
      named.add(path);
      return comparer.compare(path, swapped);
    },
    openDiff: (turn, base, change) =>
      host.openDiff?.(
        turnAt(turn),
        turnAt(base),
        changesBetween(live.session, turnAt(base), turnAt(turn))[change] ?? null,
      ),
    locate: (key) => host.locate?.(findingAt(key)),
    goToSource: (key) => host.goToSource?.(findingAt(key)),
    fixPrompt: (key) => host.fixPrompt?.(findingAt(key)),
    keepWarm: (thread) => host.keepWarm?.(clockAt(thread)),
    exportSession: () => host.exportSession?.(),
    listSessions: () => host.listSessions?.(),
    doctor: () => host.doctor?.(),
  };

  const page = createBirpc<PageCalls, Served>(calls, {
    post: (message: string) => channel.post(message),
    on: (listener) => channel.on(listener),
    // An Error has no enumerable fields, so JSON alone would lose its message.
    serialize: (message: { e?: Error }) =>
      JSON.stringify({ ...message, e: message.e && { message: message.e.message } }),
    deserialize: JSON.parse,
    eventNames: ['update', 'findings', 'sessionsChanged'],
    timeout: -1,
  });

  function show(next: Target): void {
    target = next;
    named.add(next.compareWith);
    const forget = (): void => void (target === next && (target = undefined));
    if (feed) page.show(next).then(forget, forget);
  }

  return {
    show,
    sessionsChanged: () => void page.sessionsChanged(),
    close() {
      feed?.close();
      comparer.close();
      page.$close();
    },
  };
}
