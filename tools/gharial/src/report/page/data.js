// SPDX-License-Identifier: GPL-2.0-only OR MIT

// The capture, and how its numbers are spelled.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const origin = BigInt(data.origin);
const span = Math.max(data.span, 1);

const NOBODY = -1, NO_DATA = -2, SEVERAL = -3, NO_COUNT = -1;

// Steps of the golden ratio keep the first names far apart. Reds are left to interrupts and gaps.
const hues = new Map();
function hue(name) {
  if (!hues.has(name)) hues.set(name, 30 + (0.6 + hues.size * 0.618) % 1 * 290);
  return hues.get(name);
}
for (const row of data.report.tables.flatMap(table => table.rows)) {
  if (data.owners[row.owner]) hue(data.owners[row.owner][3]);
}

const owners = new Map(Object.entries(data.owners).map(([key, [id, pid, irq, name]]) => [+key, {
  irq,
  idle: !irq && id === 0,
  name: irq ? `irq ${id}: ${name}` : id === 0 ? 'idle' : name,
  ids: irq || id === 0 ? '' : ` (tid ${id}, pid ${pid})`,
  colour: `hsl(${hue(name)} 58% ${68 + id % 3 * 5}%)`,
}]));
owners.set(SEVERAL, {name: 'several tasks', ids: '', colour: '#b9c0bd'});

const lanes = data.lanes.map(lane => {
  const starts = new Float64Array(lane.lengths.length), ends = starts.slice();
  let time = 0;
  lane.lengths.forEach((length, i) => {
    starts[i] = time += lane.pauses[i];
    ends[i] = time += length;
  });
  const rows = lane.rows.map(([event, counts]) => ({event, counts: Float64Array.from(counts)}));
  return {...lane, starts, ends, rows, name: lane.cpu === null ? 'Bus' : `CPU ${lane.cpu}`};
});

/** The first segment that ends after a time. */
function segmentAt(lane, time) {
  let low = 0, high = lane.ends.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (lane.ends[middle] > time) high = middle; else low = middle + 1;
  }
  return low;
}

function metric(number) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(number) / 3)));
  return `${+(number / 1000 ** power).toPrecision(3)} ${['', 'k', 'M', 'G', 'T'][power]}`;
}

function duration(ns) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(ns) / 3)));
  return `${+(ns / 1000 ** power).toPrecision(4)} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/** A time on the page, in seconds of CLOCK_MONOTONIC. */
function moment(time, decimals = 6) {
  const digits = String(origin + BigInt(Math.round(time))).padStart(10, '0');
  return digits.slice(0, -9) + (decimals ? '.' + digits.slice(-9).slice(0, decimals) : '');
}
