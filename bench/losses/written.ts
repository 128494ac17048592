/** The calls of the loops in `written.c`. */
import type { Call } from "./measure.ts";

/** Enough for the largest. */
const ELEMENTS = 1_500_000;

/** The name, the types of the input and the output, the density of `a`, and then `n m p` for each call. */
const TABLE = `
small_products double double 1 3000 2 1, 3000 3 1, 2000 4 1, 500 6 1, 4 3 1
horner float float 1 10000 2 1, 10000 4 1, 5 8 1, 20 3 1
mix_channels float float 1 4096 2 2, 4096 1 2, 4096 2 6, 4096 3 3, 64 2 2
deinterleave short short 1 4096 1 1, 4096 2 1, 4096 6 1, 64 2 1
banded double double 1 5000 1 1, 5000 2 1, 1000 20 1
match_lengths uint8_t int 1 20000 16 1, 2000 256 1
dominated float int 1 200 200 3, 200 200 32
first_above float int 1 2000 8 1, 2000 500 1
halvings double int 0.01 20000 100 1
halvings double int 1 20000 100 1, 20 100 1
reach uint8_t uint8_t 0.01 200 200 200, 200 16 200
reach uint8_t uint8_t 0.5 200 200 200, 64 64 64
splat float float 0.002 200 200 3, 200 200 9
masked_logs double double 0.005 300 300 1
masked_logs double double 0.1 300 300 1, 3000 4 1
masked_roots float float 0.005 300 300 1
masked_roots float float 0.1 300 300 1, 3000 4 1
blend uint8_t uint8_t 1 480 640 1, 16 16 1, 64 64 1
grey uint8_t uint8_t 1 480 640 1, 16 16 1
halve uint8_t uint8_t 1 240 320 1, 8 8 1, 32 32 1
six_taps uint8_t uint8_t 1 8 8 1024, 16 16 1024, 64 64 1024, 400 1000 1024
mix_voices short short 1 1024 8 1, 1024 32 1, 64 2 1
short_fir short short 1 4096 16 1, 4096 64 1, 160 10 1, 1000 512 1, 8 512 1
hamming int int 1 200 200 8, 200 200 16, 50 50 128, 1 2000 8
row_maxima uint8_t uint8_t 1 480 640 1, 2000 32 1
look_up uint8_t uint8_t 1 480 640 1
copy_window uint8_t uint8_t 1 16 16 1024, 400 1000 1024
clear_window float float 1 8 8 512, 400 500 512
closed_sums int int 1 1000 1000 1, 1000 30 1
last_only double double 1 500 500 1, 1000 20 1
drift float float 1 1000 10 1, 50000 4 1, 10 1000 1
weigh float float 1 300 300 1, 10000 4 1
row_sums float float 1 1024 1024 1024, 256 16 4096, 64 256 1024, 1024 4 1024
running_sums int int 1 1024 1024 1024, 64 256 1024, 256 16 4096
add_rows double double 1 1024 1024 1024, 256 16 4096, 64 512 512
butterflies float float 1 4096 1 1, 4096 4 1, 4096 64 1, 4096 1024 1
in_place float float 1 2 64 1, 16 16 1, 100 100 1
shared_rows double double 1 1000 2 1, 200 4 1, 100 16 1, 16 16 1`;

export const WRITTEN_CALLS: readonly Call[] = TABLE.trim()
  .split("\n")
  .flatMap((line) => {
    const [name, input, output, density, ...rest] = line.split(" ");
    return rest
      .join(" ")
      .split(", ")
      .map((sizes) => {
        const [n, m, p] = sizes.split(" ").map(Number);
        return { name, types: [input, output], sizes: { n, m, p }, density: Number(density), elements: ELEMENTS };
      });
  });
