import { AsyncLocalStorage } from 'node:async_hooks';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { CallSite } from '../../core/exchange.js';
import { quietly } from './handover.js';

/** fetch and a framework together can put 50 frames above their caller. */
const DEPTH = 80;
const LIBRARY = /[\\/]node_modules[\\/]/;
const STREAM_HELPER = /[\\/]node_modules[\\/](?:@anthropic-ai[\\/]sdk|openai)[\\/]lib[\\/]/;
const PRINTED_FRAME = /^\s+at (?:.*? \((.+):(\d+):(\d+)\)|(?:async )?(.+):(\d+):(\d+))$/m;

type Formatter = (error: Error, frames: NodeJS.CallSite[]) => unknown;
const errors = Error as { prepareStackTrace?: Formatter; stackTraceLimit: number };

/** Reading frames takes longer than collecting them, so it waits until the request has left. */
type LateCallSite = () => CallSite | undefined;

/** `unsent`: noted for the very request that comes next in this task. */
const noted = new AsyncLocalStorage<{ site: LateCallSite; unsent: boolean }>();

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
  const loaded = frame.getFileName()!;
  const [mapped = loaded, line, column] = printed?.slice(1).filter(Boolean) ?? [];
  // The map that tsx makes for an .mts file names a .ts file.
  const file = /\.[cm]ts$/.test(loaded) ? loaded : mapped;
  return {
    file: file.startsWith('file:') ? fileURLToPath(file) : file,
    line: Number(line ?? frame.getLineNumber()),
    column: Number(column ?? frame.getColumnNumber()),
  };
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
export function noteCallSite(): LateCallSite {
  const note = noted.getStore();
  if (note?.unsent) {
    note.unsent = false;
    return note.site;
  }
  const frames = quietly(() => framesBelow(noteCallSite, DEPTH)) ?? [];
  return () => firstUserPlace(frames);
}

/**
 * The official SDKs send from tasks that no stack connects to their caller. They make an AbortController while it can
 * still be found: in `makeRequest`, which the caller awaits, and in helpers such as `stream()`, which it calls.
 */
export function watchSdks(): void {
  function construct(target: typeof AbortController, args: [], newTarget: typeof AbortController): AbortController {
    quietly(() => {
      const [maker] = framesBelow(construct, 1);
      const unsent = maker!.getFunctionName() === 'makeRequest' && LIBRARY.test(maker!.getFileName()!);
      if (!unsent && !isStreamHelper(maker!)) return;
      const frames = framesBelow(construct, DEPTH);
      const helper = unsent && frames.some(isStreamHelper) ? noted.getStore() : undefined;
      const site: LateCallSite = () => firstUserPlace(frames) ?? helper?.site();
      noted.enterWith({ site, unsent });
    });
    return Reflect.construct(target, args, newTarget);
  }
  const watched = new Proxy(AbortController, { construct });
  globalThis.AbortController = AbortController.prototype.constructor = watched;
}
