export default function life(cells, w, h, generations) {
  let now = cells;
  let next = new Uint8Array(cells.length);
  for (let g = 0; g < generations; g++) {
    for (let y = 1; y < h - 1; y++)
      for (let x = 1; x < w - 1; x++) {
        let around = 0;
        for (let dy = -1; dy <= 1; dy++)
          for (let dx = -1; dx <= 1; dx++) if (dx || dy) around += now[(y + dy) * w + x + dx];
        next[y * w + x] = around === 3 || (around === 2 && now[y * w + x]) ? 1 : 0;
      }
    [now, next] = [next, now];
  }
  return now;
}

export function inputs({ size, integers }) {
  const [w, h] = [size(700), size(600)];
  return [integers(Uint8Array, w * h, 2), w, h, size(40)];
}
