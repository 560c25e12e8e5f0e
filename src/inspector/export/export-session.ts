import { basename } from 'node:path';
import { Session } from '../../core/analysis/session.js';
import type { Exchange } from '../../core/exchange.js';
import { formatBytes, plural } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import type { Turn } from '../../core/turn.js';
import type { ReadOptions, Source } from '../../sources/source.js';
import type { ExportFormat, Mask } from './formats.js';
import { studyFor } from './mask/study.js';
import { writeOtlp } from './otlp.js';
import { OutputFile } from './output-file.js';
import { SINKS } from './sinks.js';

export interface ExportOptions extends Pick<ReadOptions, 'signal' | 'onProgress'> {
  format: ExportFormat;
  output: string;
  /** `secrets` by default. */
  mask?: Mask;
  settings?: Settings;
}

export interface Exported {
  turns: number;
  bytes: number;
  /** What was written and masked, as sentences. */
  summary: string;
}

const keyOf = ({ file, entry, startedAt }: Exchange): string => `${entry} ${startedAt} ${file}`;

function diagnosisOf(turn: Turn | undefined): string {
  return [turn?.verdict, turn?.cause, turn?.parent?.index, turn?.change?.kind, turn?.change?.offset].join();
}

/** Masking is built to keep each diagnosis. This says so where it did not. */
function driftNotices(original: Session, copy: Session): string[] {
  const drifted = original.turns.filter((turn) => diagnosisOf(turn) !== diagnosisOf(copy.turns[turn.index]));
  if (drifted.length === 0) return [];
  return [
    `Masking changed the diagnosis of ${plural(drifted.length, 'turn')}, first of turn ${drifted[0]!.index + 1}.`,
  ];
}

/**
 * Reads the session twice, through a new source from `open` each time: once to learn what to mask, since a secret
 * may be recognised only after it has appeared, and once to write.
 */
export async function exportSession(open: () => Promise<Source>, options: ExportOptions): Promise<Exported> {
  const { format, output, mask = 'secrets', settings, signal, onProgress } = options;
  const half = (done: number): ReadOptions => ({
    signal,
    onProgress: (read, total) => onProgress?.(done * total + read, 2 * total),
  });
  const file = new OutputFile(output);
  try {
    const source = await open();
    file.spare(source.path);
    const session = new Session(settings);
    const study = await studyFor(format === 'otlp' ? 'none' : mask, session);
    // From the first reading come the bodies as deltas, and the tool calls that a log adds after a reply.
    const studied = new Map<string, Pick<Exchange, 'request' | 'logged'>>();
    await source.read((exchange) => {
      file.spare(exchange.file);
      const turn = session.add(exchange);
      // A browser's HAR also holds sign-ins and the like. Of all that is no turn, only Gemini's caches matter.
      if (!turn && !exchange.url.includes('/cachedContents')) return;
      const kept = { request: turn?.body ?? exchange.request, logged: exchange.logged };
      studied.set(keyOf(exchange), kept);
      study.add({ ...exchange, ...kept }, turn);
    }, half(0));
    if (session.turns.length === 0) throw new InputError(`${source.path} holds no model requests.`);

    const { simulated } = source;
    const notices = [...source.notices];
    let masked = 'Spans hold no prompt text.';
    if (format === 'otlp') writeOtlp(file.write, session.turns, simulated);
    else {
      const masker = await study.finish(source.title);
      const sink = SINKS[format](file, {
        title: masker.label(source.title),
        format: source.format,
        simulated,
        notices,
      });
      const copy = new Session(settings);
      let written = 0;
      await (
        await open()
      ).read((exchange) => {
        const kept = studied.get(keyOf(exchange));
        // What a running agent has added meanwhile was not searched for secrets.
        if (!kept) return;
        const shared = { ...masker.exchange({ ...exchange, ...kept }), file: basename(output), entry: written++ };
        copy.add(shared);
        sink.add(shared);
      }, half(1));
      if (written < studied.size)
        throw new InputError(`${source.path} was cut or replaced during the export. Try again.`);
      notices.push(...driftNotices(session, copy));
      await sink.finish(copy);
      masked = masker.report();
    }
    signal?.throwIfAborted();
    const [turns, bytes] = [session.turns.length, file.commit()];
    return {
      turns,
      bytes,
      summary: [`Wrote ${plural(turns, 'turn')} to ${output} (${formatBytes(bytes)}).`, masked, ...notices].join(' '),
    };
  } finally {
    file.discard();
  }
}
