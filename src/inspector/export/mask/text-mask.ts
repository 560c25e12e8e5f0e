import { Body } from '../../../core/bytes/body.js';
import type { Exchange } from '../../../core/exchange.js';
import type { Element } from '../../../core/prompts/block.js';
import type { Prompt } from '../../../core/prompts/prompt.js';
import { maskJson, maskJsonText } from './json-mask.js';
import { mapLabels, type Masker } from './masker.js';
import { rewriteReply } from './reply-text.js';
import type { TextCipher } from './text-cipher.js';

/** It holds the workspace's paths and remotes. */
const METADATA_HEADER = 'x-codex-turn-metadata';

/** Masks all the text of a session. */
export class TextMask implements Masker {
  /** Prompts share the messages and tools that they repeat, so each is masked once. */
  readonly #elements = new WeakMap<Element, Buffer>();

  constructor(
    private readonly cipher: TextCipher,
    private readonly promptOf: (body: Body) => Prompt | null,
  ) {}

  report(): string {
    return 'All text is masked.';
  }

  label(text: string): string {
    return this.cipher.text(text);
  }

  exchange(exchange: Exchange): Exchange {
    const { request, response, requestHeaders } = exchange;
    const metadata = requestHeaders[METADATA_HEADER];
    return {
      ...mapLabels(exchange, (text) => this.label(text)),
      callSite: undefined,
      requestHeaders: {
        ...requestHeaders,
        ...(metadata && { [METADATA_HEADER]: maskJsonText(metadata, this.cipher) }),
      },
      request: request && Body.of(this.#body(request)),
      response: rewriteReply(response, (text) => maskJson(text, this.cipher)),
    };
  }

  #mask(bytes: Buffer): Buffer {
    return Buffer.from(maskJson(bytes.toString('latin1'), this.cipher), 'latin1');
  }

  /** The elements are masked one by one, and all that lies around them in one piece. */
  #body(body: Body): Buffer {
    const placed = (this.promptOf(body)?.lists ?? [])
      .flatMap(({ starts, elements }) => starts?.map((start, index) => ({ start, element: elements[index]! })) ?? [])
      .sort((a, b) => a.start - b.start);
    const bytes = body.slice();
    const ends = [0, ...placed.map(({ start, element }) => start + element.length)];
    const gaps = ends.map((end, index) => bytes.subarray(end, placed[index]?.start));
    const envelope = this.#mask(Buffer.concat(gaps));
    let used = 0;
    const parts = gaps.flatMap(({ length }, index) => {
      const gap = envelope.subarray(used, (used += length));
      if (!placed[index]) return [gap];
      const { start, element } = placed[index];
      const masked = this.#elements.get(element) ?? this.#mask(bytes.subarray(start, start + element.length));
      this.#elements.set(element, masked);
      return [gap, masked];
    });
    return Buffer.concat(parts);
  }
}
