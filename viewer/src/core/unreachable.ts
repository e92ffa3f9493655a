/** A failure that may pass by itself, so that it is worth trying again. */
export class Unreachable extends Error {}
