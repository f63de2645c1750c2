// Draws the logo of src/web/parts/icon.tsx as a PNG for home screens, which cut their own shape out of a full square.
import { crc32, deflateSync } from "node:zlib";

const FILL = [0x4f, 0x56, 0xc9];
/** The logo is 24 units wide. */
const UNITS = 24;

export function drawIcon(size) {
  const scale = size / UNITS;
  const rows = Array.from({ length: size }, (_, y) => {
    // A row begins with its filter, 0. Each pixel is an index into a palette that runs from the fill to white.
    const row = Buffer.alloc(size + 1);
    for (let x = 0; x < size; x++) {
      const coverage = 0.5 - distanceToMark((x + 0.5) / scale, (y + 0.5) / scale) * scale;
      row[x + 1] = 255 * Math.min(Math.max(coverage, 0), 1);
    }
    return row;
  });
  const palette = Array.from({ length: 256 }, (_, step) => FILL.map((part) => part + ((255 - part) * step) / 255));
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([uint32(size), uint32(size), Buffer.from([8, 3, 0, 0, 0])])),
    chunk("PLTE", Buffer.from(palette.flat())),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** The mark is three quarters of a ring with round ends, and a dot in the gap. Inside it the distance is negative. */
function distanceToMark(x, y) {
  const to = (centreX, centreY) => Math.hypot(x - centreX, y - centreY);
  const toRing = x > 12 && y < 12 ? Math.min(to(17.5, 12), to(12, 6.5)) : Math.abs(to(12, 12) - 5.5);
  return Math.min(toRing - 1.1, to(16.2, 7.8) - 1.7);
}

function chunk(type, data) {
  const content = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), content, uint32(crc32(content))]);
}

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
