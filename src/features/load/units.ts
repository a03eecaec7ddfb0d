/** Figures as text, to three digits. */

const digits = (value: number): number => value >= 100 ? Math.round(value) : Number(value.toPrecision(3));

/** A latency, or a dash where there is none. */
export function timeText(ms: number | undefined): string {
  return ms === undefined ? "-" : ms < 999.5 ? `${digits(ms)}ms` : `${digits(ms / 1000)}s`;
}

/** A rate. */
export function rateText(perSecond: number): string {
  return `${digits(perSecond)}/s`;
}

/** A percentage. */
export function percentText(percent: number): string {
  return `${digits(percent)}%`;
}
