import type { LiveSession } from '../live-session.js';
import { servePage, type PageHost, type ServedPage } from '../page/serve.js';
import type { SessionId, Target } from './api.js';
import type { Lease, OpenSessions } from './open-sessions.js';

interface Page {
  session: SessionId;
  lease: Lease;
  /** Settles once the session is open, which may be after the page's first message. */
  served: Promise<ServedPage & { receive(message: string): void }>;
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
    const lease = this.sessions.hold(session);
    const served = lease.live.then((live) => {
      let receive: (message: string) => void;
      const channel = {
        post: (message: string) => this.post(id, message),
        on: (listener: typeof receive) => void (receive = listener),
      };
      return { ...servePage(live, channel, this.hostOf(session, live)), receive: receive! };
    });
    this.close(id);
    this.#pages.set(id, { session, lease, served });
    const target = this.#waiting.get(session);
    if (target && this.#waiting.delete(session)) this.show(session, target);
  }

  /** Serves each page afresh, and returns them for the editor to reload. */
  reopen(): number[] {
    const pages = [...this.#pages];
    for (const [id, { session }] of pages) this.open(id, session);
    return pages.map(([id]) => id);
  }

  receive(id: number, message: string): void {
    void this.#pages.get(id)?.served.then((page) => page.receive(message));
  }

  /** Waits for the session's page if the editor has not made it yet. */
  show(session: SessionId, target: Target): void {
    const pages = [...this.#pages.values()].filter((page) => page.session === session);
    if (pages.length === 0) this.#waiting.set(session, target);
    for (const { served } of pages) void served.then((page) => page.show(target));
  }

  close(id: number): void {
    const page = this.#pages.get(id);
    if (!page) return;
    this.#pages.delete(id);
    void page.served.then((served) => served.close());
    page.lease.release();
  }
}
