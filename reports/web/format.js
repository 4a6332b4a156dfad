// Formats numbers in the same way as the findings that the C++ code writes.

const UNKNOWN = "–";

const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const times = (ratio) => `${ratio.toFixed(ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0)}×`;
const percent = (fraction) => `${(fraction * 100).toFixed(Math.abs(fraction) < 0.0995 ? 1 : 0)}%`;
const rounded = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 4 });
const rate = (gbps) => (gbps < 99.95 ? String(Number(gbps.toPrecision(3))) : count(Math.round(gbps)));
const orUnknown = (value, format) => (value === null || value === undefined ? UNKNOWN : format(value));

function signedPercent(fraction) {
  const sign = Math.abs(fraction) < 0.0005 ? "" : fraction < 0 ? "−" : "+";
  return sign + percent(Math.abs(fraction));
}

/** Formats a time divided by the best time, as "+3.1%", or as "2.40×" from a ratio of 2 on. */
const slowdown = (ratio) => (ratio < 1.995 ? signedPercent(ratio - 1) : times(ratio));

/** Picks the largest unit in `names`, each `step` times the last, in which `amount` is at least 1. */
function unitFor(amount, step, names) {
  let index = 0;
  while (amount >= step ** (index + 1) && index + 1 < names.length) index++;
  return { name: names[index], size: step ** index };
}

const timeUnit = (us) => unitFor(us, 1000, ["µs", "ms", "s"]);
const byteUnit = (bytes) => unitFor(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

function inUnit(amount, unit, digits) {
  const scaled = amount / unit.size;
  return `${scaled.toFixed(digits - (scaled < 10 ? 1 : scaled < 100 ? 2 : 3))} ${unit.name}`;
}

const time = (us) => inUnit(us, timeUnit(us), us < 10 ? 3 : 4);
const byteSize = (bytes) => (bytes < 1024 ? `${Math.round(bytes)} B` : inUnit(bytes, byteUnit(bytes), 3));
const moment = (unixMs) => new Date(unixMs).toLocaleString("sv-SE", { timeZone: "UTC" }).slice(0, 16);
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
