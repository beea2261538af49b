const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(n: number, noun?: string): string {
  return noun ? `${whole.format(n)} ${noun}${n === 1 ? "" : "s"}` : whole.format(n);
}

export function compact(n: number): string {
  return short.format(n);
}

export function bytes(n: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(n) / 3)));
  return `${Number((n / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds: number): string {
  const rounded = (n: number): number => Number(n.toPrecision(3));
  if (seconds === 0) return "0 s";
  if (seconds < 1) return `${rounded(seconds * 1000)} ms`;
  if (seconds < 120) return `${rounded(seconds)} s`;
  return seconds < 7200 ? `${rounded(seconds / 60)} min` : `${rounded(seconds / 3600)} h`;
}

export function clock(time: string | number): string {
  return new Date(time).toLocaleTimeString("en-GB");
}

export function moment(time: string | number): string {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}
