export default function render(pixels, width, height, spheres) {
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      let dx = (x - width / 2) / height,
        dy = (y - height / 2) / height,
        dz = 1;
      const length = Math.sqrt(dx * dx + dy * dy + dz * dz);
      dx /= length;
      dy /= length;
      dz /= length;
      let nearest = Infinity,
        shade = 0;
      for (let s = 0; s < spheres.length; s += 4) {
        const b = dx * spheres[s] + dy * spheres[s + 1] + dz * spheres[s + 2];
        const disc = b * b - (spheres[s] ** 2 + spheres[s + 1] ** 2 + spheres[s + 2] ** 2 - spheres[s + 3] ** 2);
        if (disc <= 0) continue;
        const t = b - Math.sqrt(disc);
        if (t > 0 && t < nearest) {
          nearest = t;
          shade = Math.sqrt(disc) / spheres[s + 3];
        }
      }
      pixels[y * width + x] = 255 * shade;
    }
}
export function inputs({ size, reals }) {
  const [width, height] = [size(640), size(480)];
  const spheres = reals(Float64Array, 4 * size(64)).map(
    (v, i) => [8 * v - 4, 6 * v - 3, 6 + 4 * v, 0.2 + 0.3 * v][i % 4],
  );
  return [new Uint8ClampedArray(width * height), width, height, spheres];
}
