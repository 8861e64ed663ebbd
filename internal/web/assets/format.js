// Spells numbers, durations and times.

const grouped = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

// Takes a number, or the digits of an integer of any size.
export const count = n => grouped.format(typeof n === 'string' ? BigInt(n) : n);

export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

export function bytes(n) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${power === 0 ? n : short.format(n / 1024 ** power)} ${units[power]}`;
}

export function duration(ms) {
  if (ms <= 0) return '0 s';
  if (ms < 1) return `${short.format(ms * 1000)} µs`;
  if (ms < 999.5) return `${short.format(ms)} ms`;
  if (ms < 59_950) return `${short.format(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  const parts = [[seconds / 86_400, 'd'], [seconds / 3600 % 24, 'h'], [seconds / 60 % 60, 'min'], [seconds % 60, 's']];
  const first = parts.findIndex(([n]) => n >= 1);
  return parts.slice(first, first + 2).filter(([n]) => n >= 1).map(([n, unit]) => `${Math.floor(n)} ${unit}`).join(' ');
}

// Takes Go's time.Duration.
export const nanoseconds = ns => duration(ns / 1e6);

// Returns a time in the browser's zone, as 2027-01-04 17:30:00.250.
function local(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, -1).replace('T', ' ');
}

export const dateTime = time => local(time).slice(0, 19);

export const clock = time => local(time).slice(11);

// Keeps a time in the zone in which it is given.
export const zoned = time => time.replace('T', ' ').replace(/(\.\d+)?(Z|[+-]\d\d:\d\d)$/, (_, __, zone) => zone === 'Z' ? ' UTC' : ` ${zone}`);

export const pairs = (object, spell) => Object.entries(object ?? {}).map(([name, value]) => spell(name, value)).join(', ');

export const labels = object => pairs(object, (name, value) => `${name}=${value}`);

export const sum = (list, of) => list.reduce((total, item) => total + of(item), 0);
