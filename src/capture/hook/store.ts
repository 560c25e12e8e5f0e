import { writeSync } from 'node:fs';
import { basename } from 'node:path';
import { printable } from '../../core/format.js';
import { messageOf } from '../../core/input-error.js';
import { recordingsDir } from '../../recording/folder.js';
import { fromWire, type WireExchange } from '../../recording/wire.js';
import { newRecordingPath, RecordingWriter, type NewExchange } from '../../recording/writer.js';
import { quietly } from './handover.js';

/** Chat services, forms and MCP servers have these paths too. */
const COMMON_PATH = /\/(messages|responses|api\/chat)\/?$/;

/** The recording of this process. */
export class Store {
  readonly #writer: RecordingWriter;
  readonly #modelEndpoints = new Set<string>();
  #warned = false;

  constructor(dir: string | undefined, { title, workspace }: { title?: string; workspace?: string }) {
    this.#writer = new RecordingWriter(newRecordingPath(recordingsDir(dir)), {
      title: title || basename(process.argv[1] ?? 'node'),
      workspace,
    });
  }

  add(wire: WireExchange): void {
    try {
      const exchange = fromWire(wire);
      if (this.#isModelCall(exchange)) this.#writer.append(exchange);
    } catch (error) {
      const warning = `warmtrace: a request was sent but not recorded: ${printable(messageOf(error))}\n`;
      if (!this.#warned) quietly(() => writeSync(2, warning));
      this.#warned = true;
    }
  }

  close(): void {
    this.#writer.close();
  }

  /** A common path counts once a request to it has named a model. */
  #isModelCall({ url, request, requestHeaders }: NewExchange): boolean {
    const endpoint = url.split('?')[0]!;
    if (!COMMON_PATH.test(endpoint) || 'anthropic-version' in requestHeaders) return true;
    if (this.#modelEndpoints.has(endpoint)) return true;
    const body = quietly(() => JSON.parse(String(request)) as Record<string, unknown> | null);
    if (typeof body?.model !== 'string' || !('messages' in body || 'input' in body)) return false;
    this.#modelEndpoints.add(endpoint);
    return true;
  }
}
