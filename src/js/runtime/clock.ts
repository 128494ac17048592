/** Worklets have no `performance`. Under Node the first look at it is slow, so that is not left to a call. */
const clock: { now(): number } = globalThis.performance ?? Date;
export const now = (): number => clock.now();
