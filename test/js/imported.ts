export const GAIN = 3;
export const halve = (x) => x / 2;
