/** What code and host agree on. Memory holds an unused page, the stack, the globals, and then the host's heap. */

export const PAGE_BYTES = 65536;
/** The name under which everything is imported. */
export const HOST = "env";

/**
 * No object lies below this address. So a smaller constant can move from an address into an access's offset, whose
 * addition does not wrap; lanes that are masked off can be sent to address 0; and loops can keep values there.
 */
export const RESERVED_BYTES = 65536;
/** Places in that page. No call is made while a loop has a value there, so all loops share them. */
export const SUM_SLOTS = 512;
export const INVARIANT_SLOTS = 1024;
export const DEFAULT_STACK_BYTES = 1 << 20;

export const alignUp = (size: number, align: number): number => Math.ceil(size / align) * align;
