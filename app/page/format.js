// Numbers and times as they are shown.

const NONE = "–";

function formatter(options) {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value === null ? NONE : format(value || 0)); // and not -0
}

const whole = formatter({});
const precise = formatter({ maximumSignificantDigits: 12 });
export const rough = formatter({ maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", maximumSignificantDigits: 2 });

export const number = (value) => (Number.isInteger(value) ? whole(value) : precise(value));
export const count = (amount, noun) => `${whole(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const bytes = (size) => (size < 1e6 ? `${rough(size / 1e3)} kB` : `${rough(size / 1e6)} MB`);
export const shortId = (id) => id.slice(-8); // a job's begins with the time
export const moment = (iso) => new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds < 0.9995) return `${rough(1000 * seconds)} ms`;
  if (seconds <= 1000) return `${rough(seconds)} s`;
  return seconds < 3600 ? `${rough(seconds / 60)} min` : `${rough(seconds / 3600)} h`;
}
