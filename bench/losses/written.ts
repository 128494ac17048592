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
shared_rows double double 1 1000 2 1, 200 4 1, 100 16 1, 16 16 1
row_ranges short short 1 400 600 1, 2000 32 1
checksums uint8_t uint8_t 1 400 600 1, 2000 32 1, 2000 64 1
any_differs uint8_t uint8_t 1 400 600 1, 2000 32 1
last_match int int 1 400 600 1, 2000 16 1
arg_max float int 1 100 1000 1, 2000 10 1
moments uint8_t int 1 400 600 1, 2000 32 1
wide_sums int int 1 200 600 1, 2000 16 1
summed_area uint8_t int 1 480 640 1, 512 512 1, 24 24 1
unfilter uint8_t uint8_t 1 400 2400 1, 256 1024 1
differences short short 1 400 600 1, 256 256 1
hashes uint8_t int 1 2000 16 1, 200 1024 1
count_paths int int 1 500 500 500, 512 512 1024, 30 30 30
coins int int 1 100 2000 1, 1000 50 1
total short int 1 16 16 512, 400 600 600
column_maxima uint8_t uint8_t 1 480 640 1, 2000 32 1
erode uint8_t uint8_t 1 480 640 642, 64 64 1024
edges uint8_t uint8_t 1 480 640 642, 64 64 1024
threshold uint8_t uint8_t 1 480 640 1, 32 32 1
add_residual short uint8_t 1 32 32 1024, 8 8 1024, 480 640 640
swap_channels uint8_t uint8_t 1 240 320 1, 32 32 1
mirror uint8_t uint8_t 1 480 640 1, 32 32 1
double_size uint8_t uint8_t 1 240 320 1, 32 32 1
to_planes uint8_t float 1 224 224 1, 32 32 1
sprite uint8_t uint8_t 0.02 64 64 640, 400 600 640
sprite uint8_t uint8_t 1 64 64 640
pool float float 1 112 112 2, 50 50 3, 8 8 16
gains float float 1 4096 2 1, 1000 8 1, 200 200 1
decimate float float 1 2000 32 4, 2000 4 2, 64 256 256
complex_scale float float 1 100 256 1, 2000 4 1
turn float float 1 512 512 1024, 32 32 1024, 16 16 16, 100 100 100
turn_bytes uint8_t uint8_t 1 512 512 1024, 32 32 1024, 100 100 100
tile_product double double 1 32 32 1024, 8 8 512, 16 256 1024, 64 4 512
times_vector double double 1 512 512 512, 64 16 1024, 256 6 512
smooth_rows float float 1 512 512 1024, 64 32 1024, 256 16 4096, 64 32 32, 64 32 512, 512 512 512
symmetrise double double 1 512 1 512, 40 1 40, 64 1 1024
forward double double 1 512 1 512, 20 1 20, 40 1 1024
identity double double 1 200 1 200, 16 1 16
polynomials int int 1 256 256 1, 1000 8 1, 16 1000 1
inversions int int 1 1000 1 1, 50 1 1
repeats float float 1 1000 100 1, 100000 10 1
powers double double 1 2000 4 1, 200 64 1, 64 512 1
histograms uint8_t int 1 200 600 1
fft_stage float float 0.01 4096 1 2048, 4096 2 1024, 4096 4 512, 4096 8 256, 4096 32 64, 4096 512 4, 4096 2048 1, 256 16 8
scale_columns double double 1 1000 2 1, 1000 3 1, 1000 5 1, 4 1000 1, 12 12 1
biquads float float 1 512 1 1, 512 2 1, 512 6 1, 32 8 1
rotations double double 1 100 100 1, 1000 3 1, 4 200 1, 16 16 1
scatter_matrix double double 1 1000 3 1, 1000 8 1, 1 100 1, 2 500 1, 100 40 1
kronecker double double 1 30 2 1, 4 30 1, 10 10 1
diffuse float float 1 40 100 1, 1000 100 1, 1000 2 1, 100000 4 1
laplacian double double 1 34 34 34, 100 100 5, 3 300 300, 100 100 100
unit_rows float float 1 2000 3 1, 2000 4 1, 500 16 1, 64 768 1, 16 16 1
softmax float float 1 1000 2 1, 500 10 1, 1 1000 1, 8 8 1
thomas double double 1 100 100 1, 1000 5 1, 64 512 1, 3 1000 1
shortest int int 1 8 1 1, 20 1 1, 64 1 1, 130 1 1
knapsack int int 1 100 1000 1, 100 40 1
overlap_add float float 1 100 512 128, 1000 16 8, 1000 4 2
full_convolution float float 1 1000 8 1, 256 256 1, 8 1000 1
lags double double 1 1000 3 1, 240 11 1, 64 64 1
predict float float 1 1000 2 1, 1000 16 1
depthwise float float 1 28 32 3, 56 3 3, 7 512 3, 100 1 5
unfold float float 1 7 7 3, 56 56 3, 100 100 1
nearest float int 1 2000 2 2, 2000 16 3, 100 4 128, 1 256 16
block_search uint8_t int 1 3 16 640, 16 16 640, 32 8 640, 5 64 640
byte_products uint8_t int 1 1 256 1024, 4 256 1024, 16 64 512, 64 4 2048
bit_planes uint8_t uint8_t 1 4096 1 1
mean_channels short short 1 4096 2 1, 1000 16 1, 100 256 1
shift_rows int int 1 100 100 3, 1000 4 1
near_pairs float int 1 500 500 1, 2000 4 1, 4 2000 1
add_columns double double 1 300 300 1, 300 300 2, 1000 4 1, 32 32 1
column_dots double double 1 300 300 1, 300 300 2, 32 32 1
rank_one float float 1 300 300 1, 300 300 2, 1000 4 1, 32 32 1`;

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
