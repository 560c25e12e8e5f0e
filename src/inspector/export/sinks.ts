import type { Session } from '../../core/analysis/session.js';
import type { Exchange } from '../../core/exchange.js';
import { RecordingWriter } from '../../recording/writer.js';
import type { Source } from '../../sources/source.js';
import { standaloneHtml } from '../page/standalone.js';
import { harEntry, harHead } from './har.js';
import type { OutputFile } from './output-file.js';

/** Writes one format, from a session's masked exchanges one by one or from their analysis. */
interface Sink {
  add(exchange: Exchange): void;
  finish(session: Session): void | Promise<void>;
}

type About = Pick<Source, 'title' | 'format' | 'simulated' | 'notices'>;

export const SINKS: Record<'har' | 'warmtrace' | 'html', (file: OutputFile, about: About) => Sink> = {
  har({ write }, { title, simulated }) {
    write(harHead(title, simulated));
    return {
      add: (exchange) => [exchange.entry > 0 ? ',\n' : '\n', ...harEntry(exchange)].forEach(write),
      finish: () => write('\n]}}\n'),
    };
  },
  warmtrace({ draft }, { title, simulated }) {
    const writer = new RecordingWriter(draft, { title, simulated });
    return {
      add: (exchange) => void writer.append({ ...exchange, request: exchange.request?.slice() ?? null }),
      finish: () => writer.close(),
    };
  },
  html: ({ write }, about) => ({
    add() {},
    finish: async (session) => write(await standaloneHtml(session, about)),
  }),
};
