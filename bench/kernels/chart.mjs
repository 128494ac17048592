// Draws the kernel benchmark as horizontal bars of speed-up over clang, on a logarithmic axis.

const [left, plotWidth, top, rowHeight] = [170, 560, 64, 20];
const series = [
  { key: "ours", label: "Loopwright", colour: "#1f6feb", offset: 2, height: 9 },
  { key: "polly", label: "better of Polly and Polly stripmine", colour: "#d9822b", offset: 12, height: 5 },
];

/** `rows` holds `{ name, ours, polly }`: a kernel and its two speed-ups. Returns SVG text. */
export function drawChart(rows, title) {
  const exponents = rows.flatMap((row) => [Math.log2(row.ours), Math.log2(row.polly)]);
  const lowest = Math.floor(Math.min(0, ...exponents));
  const highest = Math.ceil(Math.max(1, ...exponents));
  const x = (ratio) => Math.round(left + (plotWidth * (Math.log2(ratio) - lowest)) / (highest - lowest));
  const bottom = top + rows.length * rowHeight;
  const text = (at, y, content, anchor = "start") =>
    `<text x="${at}" y="${y}" text-anchor="${anchor}">${content.replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`)}</text>`;

  const legend = series.flatMap(({ label, colour }, i) => [
    `<rect x="${left + i * 110}" y="26" width="10" height="10" fill="${colour}"/>`,
    text(left + i * 110 + 15, 35, label),
  ]);
  const grid = Array.from({ length: highest - lowest + 1 }, (_, i) => 2 ** (lowest + i)).flatMap((ratio) => [
    `<path d="M${x(ratio)} ${top - 4}V${bottom}" stroke="${ratio === 1 ? "#555" : "#ddd"}"/>`,
    text(x(ratio), top - 8, `${ratio}×`, "middle"),
  ]);
  const bars = rows.flatMap((row, i) => {
    const y = top + i * rowHeight;
    const rectangles = series.map(({ key, colour, offset, height }) => {
      const [from, to] = [x(Math.min(1, row[key])), x(Math.max(1, row[key]))];
      return `<rect x="${from}" y="${y + offset}" width="${Math.max(1, to - from)}" height="${height}" fill="${colour}"/>`;
    });
    return [
      text(left - 8, y + 13, row.name, "end"),
      ...rectangles,
      text(x(Math.max(1, row.ours)) + 4, y + 10, row.ours.toFixed(1)),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${left + plotWidth + 40} ${bottom + 10}" font-family="sans-serif" font-size="11">`,
    "<title>Speed-up over clang for each kernel</title>",
    '<rect width="100%" height="100%" fill="white"/>',
    text(left, 16, title),
    ...legend,
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
