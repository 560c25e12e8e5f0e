// The detached recorder. Usage: node recorder.cjs PORT
import { buildOf } from './launch.js';
import { serveRecorder } from './recorder.js';

// Agents depend on this process, so a fault in one exchange must not end the others.
process.on('uncaughtException', () => undefined);

serveRecorder(Number(process.argv[2]), buildOf(__filename), () => process.disconnect?.()).then(
  () => process.exit(0),
  // Most often another window's recorder has won the port.
  () => process.exit(1),
);
