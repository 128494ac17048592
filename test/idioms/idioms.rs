// Nests as Rust programmers write them. For each, the program prints a hash of its result, how many fast versions ran,
// and the seconds. Its argument is the size.
use std::hint::black_box;
use std::ops::{Index, IndexMut};

#[no_mangle]
static mut runs: u64 = 0;

struct Matrix { rows: usize, columns: usize, data: Vec<f64> }
impl Index<(usize, usize)> for Matrix {
    type Output = f64;
    fn index(&self, (i, j): (usize, usize)) -> &f64 { &self.data[i * self.columns + j] }
}
impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 { &mut self.data[i * self.columns + j] }
}

#[inline(never)]
fn by_index_trait(c: &mut Matrix, a: &Matrix, b: &Matrix) {
    for i in 0..a.rows { for j in 0..b.columns { for k in 0..a.columns { c[(i, j)] += a[(i, k)] * b[(k, j)]; } } }
}
#[inline(never)]
fn vectors_of_vectors(n: usize, c: &mut Vec<Vec<f64>>, a: &Vec<Vec<f64>>, b: &Vec<Vec<f64>>) {
    for i in 0..n { for j in 0..n { let mut s = 0.0; for k in 0..n { s += a[i][k] * b[k][j]; } c[i][j] = s; } }
}
#[inline(never)]
fn rows_in_place(c: &mut [Vec<f64>], a: &[Vec<f64>], b: &[Vec<f64>]) {
    for i in 0..a.len() { for j in 0..b[0].len() { for k in 0..b.len() { c[i][j] += a[i][k] * b[k][j]; } } }
}
#[inline(never)]
fn map_and_sum(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { for j in 0..n { c[i * n + j] = (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum(); } }
}
#[inline(never)]
fn inclusive(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { for j in 0..=i { let mut s = 0.0; for k in 0..n { s += a[i * n + k] * b[k * n + j]; } c[i * n + j] = s; } }
}
#[inline(never)]
fn all_inclusive(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 1..=n { for j in 1..=n {
        c[(i - 1) * n + j - 1] = (1..=n).map(|k| a[(i - 1) * n + k - 1] * b[(k - 1) * n + j - 1]).sum();
    } }
}
#[inline(never)]
fn row_slices(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { for j in 0..n {
        c[i * n + j] = a[i * n..(i + 1) * n].iter().zip(&b[j * n..(j + 1) * n]).map(|(x, y)| x * y).sum();
    } }
}
#[inline(never)]
fn exact_chunks(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (i, row) in c.chunks_exact_mut(n).enumerate() { for (j, out) in row.iter_mut().enumerate() {
        let mut s = 0.0; for k in 0..n { s += a[i * n + k] * b[k * n + j]; } *out = s;
    } }
}
#[inline(never)]
fn zipped_chunks(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)).take(n) { for (j, out) in c_row.iter_mut().enumerate() {
        *out = a_row.iter().zip(b.chunks_exact(n)).map(|(x, b_row)| x * b_row[j]).sum();
    } }
}
#[inline(never)]
fn chunks(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) { for (out, b_row) in c_row.iter_mut().zip(b.chunks(n)) {
        *out = a_row.iter().zip(b_row).fold(0.0, |s, (x, y)| s + x * y);
    } }
}
#[inline(never)]
fn enumerated_chunks(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (i, row) in c.chunks_mut(n).enumerate() { for j in 0..n { for k in 0..n { row[j] += a[i * n + k] * b[k * n + j]; } } }
}
#[inline(never)]
fn windows(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (out, window) in c.iter_mut().zip(a.windows(n)) { *out = window.iter().zip(&b[..n]).map(|(x, y)| x * y).sum(); }
}
#[inline(never)]
fn reversed(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in (0..n).rev() { for j in 0..n { for k in (0..n).rev() { c[i * n + j] += a[i * n + k] * b[k * n + j]; } } }
}
#[inline(never)]
fn stepped(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in (0..n).step_by(2) { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * b[k * n + j]; } } }
}
#[inline(never)]
fn for_each(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    c.chunks_exact_mut(n).zip(a.chunks_exact(n)).for_each(|(c_row, a_row)| {
        c_row.iter_mut().zip(b.chunks_exact(n)).for_each(|(out, b_row)| {
            *out = a_row.iter().zip(b_row).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt();
        })
    });
}
#[inline(never)]
fn returned(n: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut c = vec![0.0; n * n];
    for i in 0..n { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * b[k * n + j]; } } }
    c
}
#[inline(never)]
fn signed(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    let m = n as i32;
    for i in 0..m { for j in (0..m).rev() { for k in 0..=m - 1 { c[i as usize * n + j as usize] += a[i as usize * n + k as usize] * b[k as usize * n + j as usize]; } } }
}
#[inline(never)]
fn collected(n: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    a.chunks_exact(n).map(|row| row.iter().zip(b).map(|(x, y)| x * y).sum()).collect()
}
#[inline(never)]
fn skipped(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { for (j, out) in c[i * n..][..n].iter_mut().enumerate().skip(i) {
        let mut s = 0.0; for k in 0..n { s += a[i * n + k] * b[k * n + j]; } *out = s;
    } }
}
#[inline(never)]
fn skipped_window(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for (i, out) in c.iter_mut().enumerate() { *out = a.iter().skip(i).zip(&b[..n]).map(|(x, y)| x * y).sum(); }
}
#[inline(never)]
fn skipped_rows(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { c[i] = a.iter().skip(i * n).take(n).zip(b).map(|(x, y)| x * y).sum(); }
}
#[inline(never)]
fn column_sums(n: usize, c: &mut [f64], a: &[f64], _: &[f64]) {
    for j in 0..n { let mut s = 0.0; for x in a.iter().skip(j).step_by(n) { s += x; } c[j] = s; }
}
#[inline(never)]
fn zipped_columns(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n { for j in 0..n {
        c[i * n + j] = b[i * n..][..n].iter().zip(a.iter().skip(j).step_by(n)).map(|(x, y)| x * y).sum();
    } }
}
#[inline(never)]
fn pushed(n: usize, c: &mut Vec<f64>, a: &[f64], b: &[f64]) {
    for i in 0..n { for j in 0..n { let mut s = 0.0; for k in 0..n { s += a[i * n + k] * b[k * n + j]; } c.push(s); } }
    c.push(c.capacity() as f64);
}
/// Each row is longer than the last, so that batches outgrow the vector.
#[inline(never)]
fn pushed_triangle(n: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut c = Vec::with_capacity(n * n / 2 + n);
    for i in 0..n { for j in 0..i { let mut s = c.len() as f64; for k in 0..n { s += a[i * n + k] * b[k * n + j]; } c.push(s); } }
    for i in 0..n { for j in 0..n + i { let mut s = 0.0; for k in 0..n { s += a[k] * b[k + j]; } c.push(s); } }
    c.push(c.capacity() as f64);
    c
}
#[inline(never)]
fn zipped_rows(c: &mut [Vec<f64>], a: &[Vec<f64>], b: &[Vec<f64>]) {
    for (c_row, a_row) in c.iter_mut().zip(a) { for (out, b_row) in c_row.iter_mut().zip(b) {
        *out = a_row.iter().zip(b_row).map(|(x, y)| x * y).sum();
    } }
}
#[inline(never)]
fn walked_rows(c: &mut [f64], a: &[Vec<f64>]) {
    for (i, row) in a.iter().enumerate() { let mut s = 0.0; for x in row { s += x * x; } c[i] = s; }
}
/// Ranges that end at the greatest number, and an iterator that is looked at after its loop has been left.
#[inline(never)]
fn edges(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    let mut rows = a.chunks(n + 3);
    for (i, row) in rows.by_ref().enumerate() { for (j, x) in row.iter().enumerate() { c[j] += x * b[i]; } if i == 5 { break; } }
    let mut last = usize::MAX - n..=usize::MAX;
    for i in last.by_ref() { for j in (250..=u8::MAX).rev() { c[j as usize % n] += (i % 7) as f64; } }
    for i in 0..n { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * b[k * n + j]; } } }
    c[0] += (rows.len() + last.count()) as f64;
}

#[inline(never)]
fn swapped_vectors(n: usize, steps: usize, mut now: Vec<f64>) -> Vec<f64> {
    let mut next = now.clone();
    next.push(1.0);
    for _ in 0..steps {
        for i in 1..n - 1 { for j in 1..n - 1 {
            next[i * n + j] = 0.25 * (now[(i - 1) * n + j] + now[(i + 1) * n + j] + now[i * n + j - 1] + now[i * n + j + 1]);
        } }
        std::mem::swap(&mut now, &mut next);
    }
    now
}

fn report(name: &str, mut c: Vec<f64>, kernel: impl FnOnce(&mut Vec<f64>)) {
    let start = std::time::Instant::now();
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| kernel(black_box(&mut c))));
    let seconds = start.elapsed().as_secs_f64();
    let hash = c.iter().fold(outcome.is_ok() as u64, |h, x| (h ^ x.to_bits()).wrapping_mul(0x100000001b3));
    println!("{name} {hash:x} {} {seconds:.4}", unsafe { std::ptr::replace(black_box(&raw mut runs), 0) });
}

/// A second argument is the number of elements that the first operand lacks, which makes most nests panic.
fn main() {
    let argument = |at: usize| std::env::args().nth(at).map_or(0, |text| text.parse::<usize>().unwrap());
    let n = argument(1);
    let fill = |length: usize, seed: usize| -> Vec<f64> { (0..length).map(|i| 1.0 / (i % 1001 + seed) as f64).collect() };
    let (a, b, c) = (fill(n * n - argument(2), 1), fill(n * n, 2), fill(n * n, 3));
    macro_rules! on_slices { ($($kernel:ident)*) => { $(report(stringify!($kernel), c.clone(), |c| $kernel(n, c, &a, &b));)* } }
    on_slices!(map_and_sum inclusive all_inclusive row_slices exact_chunks zipped_chunks chunks enumerated_chunks windows reversed stepped for_each signed edges);
    on_slices!(skipped skipped_window skipped_rows column_sums zipped_columns pushed);
    report("pushed_triangle", vec![], |c| *c = pushed_triangle(n, &a, &b));
    report("returned", vec![], |c| *c = returned(n, &a, &b));
    report("swapped_vectors", vec![], |c| *c = swapped_vectors(black_box(4 * n + 2), n / 4 + 1, a.repeat(17)));
    report("collected", vec![], |c| *c = collected(n, &a, &b));
    let matrix = |data: &[f64]| black_box(Matrix { rows: n, columns: n, data: data.to_vec() });
    report("by_index_trait", c.clone(), |c| { let mut m = matrix(c); by_index_trait(&mut m, &matrix(&a), &matrix(&b)); *c = m.data });
    let rows = |data: &[f64]| -> Vec<Vec<f64>> { black_box(data.chunks(n.max(1)).map(<[f64]>::to_vec).collect()) };
    report("vectors_of_vectors", c.clone(), |c| { let mut m = rows(c); vectors_of_vectors(n, &mut m, &rows(&a), &rows(&b)); *c = m.concat() });
    report("zipped_rows", c.clone(), |c| { let mut m = rows(c); zipped_rows(&mut m, &rows(&a), &rows(&b)); *c = m.concat() });
    report("walked_rows", c.clone(), |c| walked_rows(c, &rows(&a).iter().map(|row| row.repeat(4)).collect::<Vec<_>>()));
    report("rows_in_place", c.clone(), |c| { let mut m = rows(c); rows_in_place(&mut m, &rows(&a), &rows(&b)); *c = m.concat() });
}
