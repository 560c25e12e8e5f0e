import { AsyncLocalStorage } from 'node:async_hooks';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { CallSite } from '../../core/exchange.js';
import { quietly } from './handover.js';

/** fetch and an SDK together put about 35 frames above their caller. */
const DEPTH = 80;
const LIBRARY = /[\\/]node_modules[\\/]/;
const STREAM_HELPER = /[\\/]node_modules[\\/](?:@anthropic-ai[\\/]sdk|openai)[\\/]lib[\\/]/;
const PRINTED_FRAME = /^\s+at (?:.*? \((.+):(\d+):(\d+)\)|(?:async )?(.+):(\d+):(\d+))$/m;

type Formatter = (error: Error, frames: NodeJS.CallSite[]) => unknown;
const errors = Error as { prepareStackTrace?: Formatter; stackTraceLimit: number };

const helperCaller = new AsyncLocalStorage<CallSite | undefined>();

/** The stack beneath `above`, awaiting functions included, and not yet made into text. */
function framesBelow(above: (...args: never[]) => unknown, depth: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = errors;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  try {
    errors.stackTraceLimit = depth;
    errors.prepareStackTrace = (_error, frames) => frames;
    Error.captureStackTrace(holder, above);
    return holder.stack!;
  } finally {
    Object.assign(errors, { prepareStackTrace, stackTraceLimit });
  }
}

function isUserFile(file: string): boolean {
  return (isAbsolute(file) || file.startsWith('file:')) && !LIBRARY.test(file) && file !== __filename;
}

/** The process's own formatter knows its source maps, be they Node's, tsx's or ts-node's. */
function placeOf(frame: NodeJS.CallSite): CallSite {
  const printed = PRINTED_FRAME.exec(String(errors.prepareStackTrace?.(new Error(), [frame])));
  const unmapped = [frame.getFileName(), frame.getLineNumber(), frame.getColumnNumber()];
  const [file, line, column] = (printed?.slice(1).filter(Boolean) ?? unmapped).map(String);
  return { file: file!.startsWith('file:') ? fileURLToPath(file!) : file!, line: +line!, column: +column! };
}

function firstUserPlace(frames: NodeJS.CallSite[]): CallSite | undefined {
  for (const frame of frames) {
    const place = isUserFile(frame.getFileName() ?? '') && placeOf(frame);
    // A frame of the user's bundle can map back into a library.
    if (place && isUserFile(place.file)) return place;
  }
  return undefined;
}

const isStreamHelper = (frame: NodeJS.CallSite): boolean => STREAM_HELPER.test(frame.getFileName() ?? '');

/** The line of the user's code that made, or awaits, the request now being sent. */
export function findCallSite(): CallSite | undefined {
  const frames = framesBelow(findCallSite, DEPTH);
  return firstUserPlace(frames) ?? (frames.some(isStreamHelper) ? helperCaller.getStore() : undefined);
}

/**
 * The official SDKs' `stream()` and `runTools()` send from a task that nobody awaits, so no stack leads to their
 * caller. Each makes an AbortController while that caller is still on the stack, which is when it is noted.
 */
export function watchStreamHelpers(): void {
  function construct(target: typeof AbortController, args: [], newTarget: typeof AbortController): AbortController {
    quietly(() => {
      if (framesBelow(construct, 1).some(isStreamHelper)) helperCaller.enterWith(findCallSite());
    });
    return Reflect.construct(target, args, newTarget);
  }
  const watched = new Proxy(AbortController, { construct });
  globalThis.AbortController = AbortController.prototype.constructor = watched;
}
