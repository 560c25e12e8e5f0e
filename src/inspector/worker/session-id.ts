/** A session's path, or the paths of two request files with a character between them that no path holds. */
export type SessionId = string;

export const pairId = (before: string, after: string): SessionId => `${before}\0${after}`;

export const pathsOf = (id: SessionId): [string, string?] => id.split('\0') as [string, string?];

export const isPair = (id: SessionId): boolean => pathsOf(id).length > 1;

export const isRecording = (id: SessionId): boolean => id.endsWith('.warmtrace');
