export interface BuildOptions {
  /** The record of `loopwright tune`. By default it is the nearest `loopwright-kernels.json` above each module. */
  readonly record?: string | undefined;
}
