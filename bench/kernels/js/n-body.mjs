export default function accelerate({ x, y, z, mass }, ax, ay, az, softening) {
  const n = mass.length;
  for (let i = 0; i < n; i++) {
    let fx = 0;
    let fy = 0;
    let fz = 0;
    for (let j = 0; j < n; j++) {
      const [dx, dy, dz] = [x[j] - x[i], y[j] - y[i], z[j] - z[i]];
      const r2 = dx * dx + dy * dy + dz * dz + softening;
      const pull = mass[j] / (r2 * Math.sqrt(r2));
      fx += dx * pull;
      fy += dy * pull;
      fz += dz * pull;
    }
    ax[i] = fx;
    ay[i] = fy;
    az[i] = fz;
  }
}

export function inputs({ size, reals }) {
  const column = () => reals(Float64Array, size(8000));
  return [{ x: column(), y: column(), z: column(), mass: column() }, column(), column(), column(), 0.01];
}
