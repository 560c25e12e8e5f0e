import { fields, list, parsed, text, time } from '../fields.js';
import type { Imported } from './imported.js';

const BINARY = 2;
const LAST_EVENT = /"type"\s*:\s*"(response\.(completed|incomplete|failed|done)|error)"/;

/** Each `response.create` message of a WebSocket, with the events that answered it. */
export function socketTurns(upgrade: Imported, messages: unknown): Imported[] {
  const turns: { turn: Imported; events: string[] }[] = [];
  // The server answers one request at a time, in order.
  let answered = 0;
  for (const message of list(messages)) {
    const saved = text(message.data) ?? '';
    const data = message.opcode === BINARY ? Buffer.from(saved, 'base64').toString() : saved;
    const at = time(message.time);
    const open = turns[answered];
    if (message.type === 'send' && fields(parsed(data)).type === 'response.create') {
      const times = { startedAt: at, firstByteAt: undefined, endedAt: undefined };
      turns.push({ turn: { ...upgrade, ...times, request: data, cutOff: 'upstream' }, events: [] });
    } else if (message.type === 'receive' && open) {
      open.events.push(data.replace(/[\r\n]/g, ''));
      open.turn.firstByteAt ??= at;
      open.turn.endedAt = at;
      if (LAST_EVENT.test(data)) [open.turn.cutOff, answered] = [undefined, answered + 1];
    }
  }
  return turns.map(({ turn, events }) => ({ ...turn, response: events.join('\n') }));
}
