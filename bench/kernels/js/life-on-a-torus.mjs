export default function life(start, width, height, generations) {
  let [cells, next] = [start.slice(), new Uint8Array(start.length)];
  while (generations--) {
    for (let y = 0; y < height; y++)
      for (let x = 0; x < width; x++) {
        let count = 0;
        for (let dy = -1; dy <= 1; dy++)
          for (let dx = -1; dx <= 1; dx++)
            if (dx !== 0 || dy !== 0) count += cells[((y + dy + height) % height) * width + ((x + dx + width) % width)];
        next[y * width + x] = count === 3 || (count === 2 && cells[y * width + x]) ? 1 : 0;
      }
    [cells, next] = [next, cells];
  }
  return cells;
}

export function inputs({ size, integers }) {
  const [width, height] = [size(600), size(400)];
  return [integers(Uint8Array, width * height, 2), width, height, size(40)];
}
