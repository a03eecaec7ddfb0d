/** Finds any number of secrets, plain or in base64, in one pass over a text. */

/** A stretch of a text that is secret. */
export interface Hit {
  start: number;
  end: number;
  what: string;
}

/** What a spelling stands for, and how far the secret reaches beyond it (or, below 0, stops short of it). */
interface Needle {
  what: string;
  before: number;
  after: number;
  isBase64?: boolean;
}

const PREFIX = 4;
const SHORTEST_PIECE = 6;

const roll = (hash: number, code: number): number => (hash << 8) ^ code;
const slotOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 16;

/** The forms in which a secret travels: trimmed, with other line ends, line by line, and with `+` for a space. */
function plainForms(secret: string): string[] {
  const lines = secret.trim().split(/\r\n?|\n/);
  const pieces = lines.map((line) => line.trim()).filter((line) =>
    line.length >= SHORTEST_PIECE && !line.startsWith("-----")
  );
  return [secret, lines.join("\n"), lines.join("\r\n"), secret.replaceAll(" ", "+"), ...pieces];
}

/** A set of secrets. */
export class SecretSearch {
  readonly #secrets = new Set<string>();
  /** Secrets whose spellings are worked out at the next search, which many runs never come to. */
  #pending: [secret: string, what: string][] = [];
  readonly #needles = new Map<string, Needle>();
  readonly #short: string[] = [];
  /** The lengths of the needles, by the hash of their first characters. `#slots` rules most hashes out sooner. */
  readonly #lengths = new Map<number, number[]>();
  #slots: Uint8Array | undefined;
  /** The length of the longest secret. */
  maxLength = 0;

  get isEmpty(): boolean {
    return this.#secrets.size === 0 && this.#needles.size === 0;
  }

  /** Adds a secret, unless it is blank. */
  add(secret: string, what: string): void {
    if (secret.trim() === "" || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    this.#pending.push([secret, what]);
    this.maxLength = Math.max(this.maxLength, secret.length);
  }

  /** Adds a text that is secret only between two others. */
  addBetween(left: string, secret: string, right: string, what: string): void {
    this.#index(left + secret + right, { what, before: -left.length, after: -right.length });
  }

  #index(spelling: string, needle: Needle): void {
    if (this.#needles.has(spelling)) return;
    this.#needles.set(spelling, needle);
    if (spelling.length < PREFIX) return void this.#short.push(spelling);
    let hash = 0;
    for (let at = 0; at < PREFIX; at++) hash = roll(hash, spelling.charCodeAt(at));
    (this.#slots ??= new Uint8Array(65536))[slotOf(hash)] = 1;
    const lengths = this.#lengths.get(hash) ?? [];
    if (!lengths.includes(spelling.length)) this.#lengths.set(hash, [...lengths, spelling.length]);
  }

  /** In base64, a secret starts at one of three offsets in a group, and shares its outer characters with its neighbours. */
  #indexBase64(secret: string, what: string): void {
    const length = Buffer.byteLength(secret);
    for (const offset of [0, 1, 2]) {
      const whole = Buffer.from("\0".repeat(offset) + secret).toString("base64");
      const core = whole.slice(Math.ceil(offset * 4 / 3), Math.floor((offset + length) * 4 / 3));
      const needle = { what, before: Math.sign(offset), after: Math.sign((offset + length) % 3), isBase64: true };
      if (core.length >= SHORTEST_PIECE) {
        this.#index(core, needle);
        this.#index(core.replaceAll("+", "-").replaceAll("/", "_"), needle);
      } else if (offset === 0) this.#index(whole, { ...needle, after: 0 });
    }
  }

  #hit(text: string, at: number, spelling: string): Hit {
    const { what, before, after, isBase64 } = this.#needles.get(spelling)!;
    const reach = (by: number, next: number): number => by <= 0 || /[\w+/-]/.test(text[next] ?? "") ? by : 0;
    let end = at + spelling.length + reach(after, at + spelling.length);
    if (isBase64) end += /^={0,2}/.exec(text.slice(end, end + 2))![0].length;
    return { start: at - reach(before, at - 1), end, what };
  }

  /** Every place at which a secret stands, overlapping ones included. */
  find(text: string): Hit[] {
    for (const [secret, what] of this.#pending) {
      const needle = { what, before: 0, after: 0 };
      for (const form of plainForms(secret)) this.#index(form, needle);
      for (const form of new Set([secret, secret.trim(), JSON.stringify(secret).slice(1, -1)])) {
        this.#indexBase64(form, what);
      }
    }
    if (this.#pending.length > 0) this.#pending = [];
    const hits: Hit[] = [];
    for (const spelling of this.#short) {
      for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + 1)) {
        hits.push(this.#hit(text, at, spelling));
      }
    }
    const slots = this.#slots;
    for (let last = 0, hash = 0; slots && last < text.length; last++) {
      hash = roll(hash, text.charCodeAt(last));
      if (slots[slotOf(hash)] === 0 || last < PREFIX - 1) continue;
      const at = last - PREFIX + 1;
      for (const length of this.#lengths.get(hash) ?? []) {
        const spelling = text.slice(at, at + length);
        if (this.#needles.has(spelling)) hits.push(this.#hit(text, at, spelling));
      }
    }
    return hits;
  }
}
