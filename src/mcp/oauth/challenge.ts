/** The parameters of the Bearer challenge in a `WWW-Authenticate` header. */
export type Challenge = { error?: string; scope?: string; resource_metadata?: string };

const PART = /([\w!#$%&'*+.^`|~-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Reads the Bearer challenge, which may be one of several. The SDK's reader sees only a first one. */
export function parseChallenge(header: string | null): Challenge {
  const found = new Map<string, string>();
  let scheme = "";
  for (const [, name, quoted, bare] of (header ?? "").matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) scheme = name.toLowerCase();
    else if (scheme === "bearer" && value) found.set(name.toLowerCase(), value);
  }
  return { error: found.get("error"), scope: found.get("scope"), resource_metadata: found.get("resource_metadata") };
}

/** Every scope of these lists, once and in order. */
export function scopeUnion(...lists: (string | undefined)[]): string | undefined {
  return [...new Set(lists.flatMap((list) => list?.match(/\S+/g) ?? []))].join(" ") || undefined;
}

export function addsScope(current: string | undefined, wanted: string | undefined): boolean {
  return scopeUnion(current, wanted) !== scopeUnion(current);
}
