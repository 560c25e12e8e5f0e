import type { LiveSession } from '../live-session.js';
import { servePage, type PageHost, type ServedPage } from '../page/serve.js';
import type { SessionId, Target } from './api.js';
import type { Lease, OpenSessions } from './open-sessions.js';

interface Serving {
  lease: Lease;
  /** Settles once the session is open. */
  served: Promise<ServedPage & { receive(message: string): void }>;
}

interface Page {
  session: SessionId;
  /** From the page's first message on. Reading a long session any sooner would slow the page's loading. */
  serving?: Serving;
}

/** The host side of each open inspector. */
export class Pages {
  readonly #pages = new Map<number, Page>();
  readonly #waiting = new Map<SessionId, Target>();

  constructor(
    private readonly sessions: OpenSessions,
    private readonly post: (page: number, message: string) => void,
    private readonly hostOf: (session: SessionId, live: LiveSession) => PageHost,
  ) {}

  open(id: number, session: SessionId): void {
    this.close(id);
    this.#pages.set(id, { session });
  }

  /** Serves each page afresh, and returns them for the editor to reload. */
  reopen(): number[] {
    const pages = [...this.#pages];
    for (const [id, { session }] of pages) this.open(id, session);
    return pages.map(([id]) => id);
  }

  receive(id: number, message: string): void {
    const page = this.#pages.get(id);
    if (!page) return;
    page.serving ??= this.#serve(id, page.session);
    void page.serving.served.then((served) => served.receive(message));
  }

  /** Waits for the session's page if that has not loaded yet. */
  show(session: SessionId, target: Target): void {
    const serving = [...this.#pages.values()].flatMap((page) => (page.session === session && page.serving) || []);
    if (serving.length === 0) this.#waiting.set(session, target);
    for (const { served } of serving) void served.then((page) => page.show(target));
  }

  close(id: number): void {
    const serving = this.#pages.get(id)?.serving;
    this.#pages.delete(id);
    void serving?.served.then((served) => served.close());
    serving?.lease.release();
  }

  #serve(id: number, session: SessionId): Serving {
    const lease = this.sessions.hold(session);
    const target = this.#waiting.get(session);
    this.#waiting.delete(session);
    const served = lease.live.then((live) => {
      let receive: (message: string) => void;
      const channel = {
        post: (message: string) => this.post(id, message),
        on: (listener: typeof receive) => void (receive = listener),
      };
      const page = servePage(live, channel, this.hostOf(session, live));
      if (target) page.show(target);
      return { ...page, receive: receive! };
    });
    return { lease, served };
  }
}
