/** Writes tar.gz and zip. Neither holds a time or an owner, so the same files give the same bytes on any machine. */
import { Buffer } from "node:buffer";
import { crc32, deflateRawSync, gzipSync } from "node:zlib";

/** One file of an archive. */
export interface Entry {
  name: string;
  mode: number;
  data: Uint8Array;
}

const BLOCK = 512;
/** 1980-01-01, the first day that zip can hold, as tar and as zip write it. */
const EPOCH = { seconds: 315532800, dosDate: 0x21 };

function tarHeader({ name, mode, data }: Entry): Buffer {
  const header = Buffer.alloc(BLOCK);
  const octal = (value: number, width: number): string => `${value.toString(8).padStart(width - 1, "0")}\0`;
  header.write(name);
  header.write(
    [octal(mode, 8), octal(0, 8), octal(0, 8), octal(data.length, 12), octal(EPOCH.seconds, 12)].join(""),
    100,
  );
  // The checksum is taken with blanks in its own place. "0" is a plain file.
  header.write(`${" ".repeat(8)}0`, 148);
  header.write("ustar\x0000", 257);
  header.write(octal(header.reduce((sum, byte) => sum + byte, 0), 7), 148);
  return header;
}

/** A gzipped ustar archive. */
export function tarGz(entries: Entry[], level: number): Buffer {
  const parts = entries.flatMap((
    entry,
  ) => [tarHeader(entry), entry.data, Buffer.alloc(-entry.data.length & BLOCK - 1)]);
  return gzipSync(Buffer.concat([...parts, Buffer.alloc(2 * BLOCK)]), { level });
}

function littleEndian(bytes: 2 | 4, ...values: number[]): Buffer {
  const buffer = Buffer.alloc(bytes * values.length);
  values.forEach((value, index) => buffer.writeUIntLE(value, index * bytes, bytes));
  return buffer;
}

/** A zip archive with Unix modes, which is how pip knows a program in a wheel. */
export function zip(entries: Entry[], level: number): Buffer {
  const [VERSION, DEFLATE] = [20, 8];
  const MADE_ON_UNIX = 3 << 8;
  const PLAIN_FILE = 0o100000;
  const files: Buffer[] = [], directory: Buffer[] = [];
  const sizeOf = (parts: Buffer[]): number => parts.reduce((sum, part) => sum + part.length, 0);
  for (const entry of entries) {
    const [name, packed] = [Buffer.from(entry.name), deflateRawSync(entry.data, { level })];
    const shared = [
      littleEndian(2, VERSION, 0, DEFLATE, 0, EPOCH.dosDate),
      littleEndian(4, crc32(entry.data), packed.length, entry.data.length),
      littleEndian(2, name.length, 0),
    ];
    const place = [littleEndian(2, 0, 0, 0, 0, PLAIN_FILE | entry.mode), littleEndian(4, sizeOf(files))];
    directory.push(Buffer.from("PK\x01\x02"), littleEndian(2, MADE_ON_UNIX | VERSION), ...shared, ...place, name);
    files.push(Buffer.from("PK\x03\x04"), ...shared, name, packed);
  }
  const counts = littleEndian(2, 0, 0, entries.length, entries.length);
  const end = [
    Buffer.from("PK\x05\x06"),
    counts,
    littleEndian(4, sizeOf(directory), sizeOf(files)),
    littleEndian(2, 0),
  ];
  return Buffer.concat([...files, ...directory, ...end]);
}
