// What the Rust kernels share. Each prints a hash of its result, and its seconds.
pub fn fill(len: usize, seed: u64) -> Vec<f64> {
    let mut s = seed;
    (0..len).map(|_| { s = s.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407); (s >> 40) as f64 / 16777216.0 }).collect()
}

pub fn timed(kernel: impl FnOnce()) -> f64 {
    let start = std::time::Instant::now();
    kernel();
    start.elapsed().as_secs_f64()
}

pub fn report(result: &[f64], seconds: f64) {
    let hash = result.iter().fold(0xcbf29ce484222325u64, |h, x| (h ^ x.to_bits()).wrapping_mul(0x100000001b3));
    println!("{hash:016x}\n{seconds:.4}");
}
