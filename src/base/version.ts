import manifest from "../../deno.json" with { type: "json" };

/** Ocarina's version. Its one source is `deno.json`. */
export const VERSION: string = manifest.version;
