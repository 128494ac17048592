/** The file that `tune` writes and `-lw-tuning` reads. It has a line for each nest, so that it differs little from the last. */
import type { TunedNest } from "../plan/options.ts";
import { InputError } from "../support/located-error.ts";
import type { RankedNest } from "./comparison.ts";

const FORMAT = "loopwright-tuning";
const VERSION = 1;
const VERDICTS: readonly unknown[] = ["hot", "cold", "lost"];

export function recordText(nests: readonly RankedNest[]): string {
  const lines = nests
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, verdict, parameterValues }) =>
      JSON.stringify({ id, verdict, sizes: verdict === "hot" ? parameterValues : undefined }),
    );
  return `{ "format": "${FORMAT}", "version": ${VERSION}, "nests": [\n${lines.join(",\n")}\n] }\n`;
}

export function isRecord(json: unknown): json is { version: unknown; nests: unknown } {
  return typeof json === "object" && json !== null && "format" in json && json.format === FORMAT;
}

/** `path` is for messages. */
export function tuningIn(json: unknown, path: string): Map<string, TunedNest> {
  if (!isRecord(json)) throw new InputError(`'${path}' is not a record of 'loopwright tune'`);
  if (json.version !== VERSION || !Array.isArray(json.nests))
    throw new InputError(`'${path}' is a record of version ${json.version}, which this Loopwright cannot read`);
  return new Map(
    json.nests.map((nest, at) => {
      const { id, verdict, sizes } = nest ?? {};
      const areSizes = sizes === undefined || (Array.isArray(sizes) && sizes.every(Number.isFinite));
      if (typeof id !== "string" || !VERDICTS.includes(verdict) || !areSizes)
        throw new InputError(
          `nest ${at + 1} of '${path}' needs an id, a verdict of hot, cold or lost, and numbers as sizes`,
        );
      return [id, { verdict, sizes }];
    }),
  );
}
