// How numbers are written, and how text gets into the page: only ever as text, never as markup.

export const count = value => value.toLocaleString('en-US');
export const digits = value => String(Number(value.toPrecision(3)));

function scaled(value, units, write) {
  const step = Math.min(Math.max(Math.floor(Math.log10(value.toPrecision(3)) / 3), 0), units.length - 1);
  return `${value ? write(value / 1000 ** step) : 0}${units[step]}`;
}
const steady = value => value.toPrecision(value < 999.5 ? 3 : 6);
export const rate = (hz, write = steady) => scaled(hz, [' Hz', ' kHz', ' MHz', ' GHz'], write);
export const duration = us => scaled(us, [' µs', ' ms', ' s'], digits);
export const brief = value => scaled(value, ['', 'k', 'M', 'G', 'T'], digits);
export const percent = share => `${(100 * share).toFixed(1)}%`;
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const age = s =>
  s < 120 ? `${Math.floor(s)} s` : s < 7200 ? `${Math.floor(s / 60)} min` : `${Math.floor(s / 3600)} h`;

export const $ = selector => document.querySelector(selector);

// A child is an element or a string.
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function toned(tone, made) {
  made.dataset.tone = tone;
  return made;
}

export function showTile(name, tone, value, note) {
  const tile = toned(tone, $(`#tile-${name}`));
  tile.querySelector('strong').textContent = value;
  tile.querySelector('p').textContent = note;
}
