import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Body } from '../../../core/bytes/body.js';
import type { Exchange } from '../../../core/exchange.js';
import { joinDeltas, replyText } from './reply-text.js';
import { SecretMask, unescaped } from './secret-mask.js';
import type { Study } from './study.js';

/** secretlint keeps a record of every call, so it is called seldom, on much text. */
const BATCH_CHARACTERS = 2 ** 21;
/** The longest secret that its rules match is a private key of 10,000 characters. */
const LONGEST_SECRET = 12_000;
/** Room for the name in front of a secret, which may be a JSON key. */
const LABEL = 64;

// Without this rule, a `secretlint-disable` comment in a prompt would hide what follows it.
const config = {
  rules: rules
    .filter((rule) => !rule.meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: false } })),
};
/** Model providers' keys that those rules lack: Google's, and the `sk-` keys of gateways, DeepSeek and subscriptions. */
const PROVIDER_KEY = /(?<![\w-])(?:AIza[\w-]{35}|sk-(?=[a-z-]*[A-Z\d])[\w-]{32,})/g;

/** The new bytes of a body, each with the rest of the string that it begins or ends in. */
function* newText(body: Body): Generator<string> {
  let done = 0;
  for (const [index, piece] of body.pieces.entries()) {
    // A seam between two copies can join two halves into a secret.
    const [start, length] = [body.starts[index]!, 'from' in piece ? 0 : piece.length];
    if (start + length <= done - LABEL || start + length === 0) continue;
    const from = Math.max(0, start - LONGEST_SECRET);
    const text = body.slice(from, start + length + LONGEST_SECRET).toString('latin1');
    let opening = start - from;
    do opening = text.lastIndexOf('"', opening - 1);
    while (opening > 0 && text[opening - 1] === '\\');
    const closing = text.slice(start - from + length).search(/(?<!\\)"|$/) + start - from + length;
    yield text.slice(Math.max(0, opening - LABEL), closing + LABEL);
    done = from + closing + LABEL;
  }
}

/** Collects the secrets of a session. Of its requests, only the bytes that are new are scanned. */
export class SecretStudy implements Study {
  readonly #secrets = new Set<string>();
  readonly #scanned = new WeakSet<Body>();
  readonly #scans: Promise<void>[] = [];
  #batch: string[] = [];
  #batchLength = 0;

  add({ request, response, logged, problem, url }: Exchange): void {
    for (let body = request; body && !this.#scanned.has(body); body = body.base) {
      this.#scanned.add(body);
      for (const text of newText(body)) this.#queue(text);
    }
    const reply = replyText(response);
    for (const text of [reply, ...joinDeltas(reply).values()]) this.#queue(text);
    this.#addLabels([logged?.threadName, logged?.toolCalls, problem, url]);
  }

  async finish(title: string): Promise<SecretMask> {
    this.#addLabels(title);
    this.#flush();
    await Promise.all(this.#scans);
    return new SecretMask([...this.#secrets]);
  }

  #addLabels(labels: unknown): void {
    this.#queue(Buffer.from(JSON.stringify(labels)).toString('latin1'));
  }

  #queue(latin1: string): void {
    for (let start = 0; start < latin1.length; start += BATCH_CHARACTERS) {
      const part = latin1.slice(start, start + BATCH_CHARACTERS + LONGEST_SECRET);
      this.#batch.push(part);
      if ((this.#batchLength += part.length) > BATCH_CHARACTERS) this.#flush();
    }
  }

  #flush(): void {
    const text = unescaped(Buffer.from(this.#batch.join('\n'), 'latin1').toString());
    [this.#batch, this.#batchLength] = [[], 0];
    // Agents read files with line numbers, which would hide a private key from its rule.
    this.#scans.push(this.#scan(text.replace(/^ *\d+(?:\t|→|: |\| ?)/gm, '')));
  }

  async #scan(content: string): Promise<void> {
    const source = { content, filePath: 'prompt.txt', ext: '.txt', contentType: 'text' } as const;
    const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
    // The AWS rule's range begins at the key's name, so the value that a rule reports is preferred.
    const found = messages.map(({ data, range }) =>
      data && 'KEY' in data ? String(data.KEY) : content.slice(...range),
    );
    // A copy, since a slice would keep its whole batch alive.
    for (const secret of [...found, ...(content.match(PROVIDER_KEY) ?? [])])
      this.#secrets.add(Buffer.from(secret).toString());
  }
}
