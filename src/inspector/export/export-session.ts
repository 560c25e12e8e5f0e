import { Session } from '../../core/analysis/session.js';
import type { Exchange, Logged } from '../../core/exchange.js';
import { formatBytes, plural } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import { RecordingWriter } from '../../recording/writer.js';
import type { ReadOptions, Source } from '../../sources/source.js';
import { standaloneHtml } from '../page/standalone.js';
import type { ExportFormat, Mask } from './formats.js';
import { harSink } from './har.js';
import { studyFor } from './mask/study.js';
import { writeOtlp } from './otlp.js';
import { OutputFile } from './output-file.js';
import type { SessionLabel, Sink } from './sink.js';

export interface ExportOptions extends Pick<ReadOptions, 'signal' | 'onProgress'> {
  format: ExportFormat;
  output: string;
  /** `secrets` by default. */
  mask?: Mask;
  settings?: Settings;
}

export interface Exported {
  exchanges: number;
  bytes: number;
  /** What was written and masked, as sentences. */
  summary: string;
}

function analysed(settings: Settings | undefined, finish: (session: Session) => void | Promise<void>): Sink {
  const session = new Session(settings);
  return { add: (exchange) => void session.add(exchange), finish: () => finish(session) };
}

const SINKS: Record<ExportFormat, (file: OutputFile, label: SessionLabel, settings?: Settings) => Sink> = {
  har: (file, label) => harSink(file.write, label),
  warmtrace(file, { title, simulated }) {
    const writer = new RecordingWriter(file.draft, { title, simulated });
    return {
      add: (exchange) => void writer.append({ ...exchange, request: exchange.request?.slice() ?? null }),
      finish: () => writer.close(),
    };
  },
  html: (file, label, settings) =>
    analysed(settings, async (session) => file.write(await standaloneHtml(session, label))),
  otlp: (file, { simulated }, settings) => analysed(settings, ({ turns }) => writeOtlp(file.write, turns, simulated)),
};

const keyOf = ({ file, entry, startedAt }: Exchange): string => `${entry} ${startedAt} ${file}`;

/**
 * Reads the session twice, through a new source from `open` each time: once to learn what to mask, since a secret
 * may be recognised only after it has appeared, and once to write.
 */
export async function exportSession(open: () => Promise<Source>, options: ExportOptions): Promise<Exported> {
  const { format, output, settings, signal, onProgress } = options;
  const file = new OutputFile(output);
  const half = (done: number): ReadOptions => ({
    signal,
    onProgress: (read, total) => onProgress?.(done * total + read, 2 * total),
  });
  try {
    const source = await open();
    file.spare(source.path);
    const study = await studyFor(format === 'otlp' ? 'none' : (options.mask ?? 'secrets'), settings);
    // A log adds a reply's tool calls after handing the reply over, so only the first reading has them all.
    const studied = new Map<string, Logged | undefined>();
    await source.read((exchange) => {
      file.spare(exchange.file);
      studied.set(keyOf(exchange), exchange.logged);
      study.add(exchange);
    }, half(0));
    if (studied.size === 0) throw new InputError(`${source.path} holds no model requests.`);
    const masker = await study.finish(source.title);

    const { simulated, notices } = source;
    const label = { title: masker.label(source.title), format: source.format, simulated, notices };
    const sink = SINKS[format](file, label, settings);
    let exchanges = 0;
    const again = await open();
    await again.read((exchange) => {
      // What a running agent has added meanwhile was not searched for secrets.
      if (!studied.has(keyOf(exchange))) return;
      sink.add(masker.exchange({ ...exchange, logged: studied.get(keyOf(exchange)) }));
      exchanges++;
    }, half(1));
    if (exchanges < studied.size)
      throw new InputError(`${source.path} was cut or replaced during the export. Try again.`);
    await sink.finish();
    signal?.throwIfAborted();
    const bytes = file.commit();
    const masked = format === 'otlp' ? 'Spans hold no prompt text.' : masker.report();
    const summary = [
      `Wrote ${plural(exchanges, 'request')} to ${output} (${formatBytes(bytes)}).`,
      masked,
      ...notices,
    ].join(' ');
    return { exchanges, bytes, summary };
  } finally {
    file.discard();
  }
}
