const threeDigits = (value: number): number => value >= 100 ? Math.round(value) : Number(value.toPrecision(3));

export function timeText(ms: number | undefined): string {
  if (ms === undefined) return "-";
  return ms < 999.5 ? `${threeDigits(ms)}ms` : `${threeDigits(ms / 1000)}s`;
}

export const rateText = (perSecond: number): string => `${threeDigits(perSecond)}/s`;

export const percentText = (percent: number): string => `${threeDigits(percent)}%`;
