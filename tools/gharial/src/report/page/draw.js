// SPDX-License-Identifier: GPL-2.0-only OR MIT

// Draws the axis and the lanes. The work is linear in the segments that are in view.

const GUTTER = 150, TASK_HEIGHT = 24, ROW_HEIGHT = 36, AXIS_HEIGHT = data.markers.length ? 38 : 22;
const FONT = '11px system-ui, sans-serif';
const view = {from: 0, to: span, hidden: new Set(), chosen: null};
const axis = document.getElementById('axis');

const eventColour = event => `hsl(${[208, 160, 36, 275, 95, 322, 186, 240][event % 8]} 58% 48%)`;
const plotWidth = () => Math.max(1, axis.clientWidth - GUTTER);
const shownRows = lane => lane.rows.filter(row => !view.hidden.has(row.event));

function palette() {
  const style = getComputedStyle(document.documentElement);
  const names = ['paper', 'panel', 'ink', 'faint', 'rule', 'alarm', 'marker'];
  const colours = Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
  const tile = new OffscreenCanvas(8, 8), pen = tile.getContext('2d');
  pen.strokeStyle = colours.alarm;
  pen.globalAlpha = 0.6;
  for (const shift of [-8, 0, 8]) {
    pen.moveTo(shift, 8);
    pen.lineTo(shift + 8, 0);
  }
  pen.stroke();
  return {...colours, hatch: pen.createPattern(tile, 'repeat')};
}

function begin(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(GUTTER, 0);
  pen.font = FONT;
  pen.textBaseline = 'middle';
  return pen;
}

function fill(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/** Writes as much of a text as fits. */
function label(pen, colour, text, x, y, width) {
  const fits = Math.floor(text.length * width / pen.measureText(text).width);
  pen.fillStyle = colour;
  if (fits >= text.length) pen.fillText(text, x, y);
  else if (fits > 3) pen.fillText(text.slice(0, fits - 2) + '…', x, y);
}

/** Calls `visit(value, x, width)` for each run of equal values. */
function runs(values, visit) {
  for (let start = 0, x = 1; x <= values.length; x++) {
    if (values[x] === values[start]) continue;
    visit(values[start], start, x - start);
    start = x;
  }
}

/** A lane's owner, interrupt and mean rates at each pixel. A gap shows however short it is. */
function measure(lane, width) {
  const scale = width / (view.to - view.from), rows = shownRows(lane);
  const tasks = new Int32Array(width).fill(NO_DATA), irqs = tasks.slice();
  const [cover, lead, irqCover] = [0, 0, 0].map(() => new Float64Array(width));
  const rates = rows.map(() => new Float64Array(width));
  for (let i = segmentAt(lane, view.from); i < lane.ends.length && lane.starts[i] < view.to; i++) {
    const length = lane.lengths[i];
    if (length === 0) continue;
    const left = Math.max(0, (lane.starts[i] - view.from) * scale);
    const right = Math.min(width, (lane.ends[i] - view.from) * scale);
    const owner = lane.owners[i], irq = owners.get(owner)?.irq;
    const task = irq && lane.hits[i] >= 0 ? lane.hits[i] : owner;
    for (let x = Math.floor(left); x < right; x++) {
      const share = Math.min(right, x + 1) - Math.max(left, x);
      cover[x] += share;
      if (irq) {
        irqs[x] = owner;
        irqCover[x] += share;
      }
      // A running vote finds the task that has most of the pixel.
      const weight = task === NOBODY || task === view.chosen ? 1e3 : share;
      if (tasks[x] === task) lead[x] += weight;
      else {
        if (weight > lead[x]) tasks[x] = task;
        lead[x] = Math.abs(lead[x] - weight);
      }
      for (let r = 0; r < rows.length; r++) {
        const count = rows[r].counts[i];
        rates[r][x] += count < 0 ? NaN : count / length * 1e9 * share;
      }
    }
  }
  for (const row of rates) {
    row.forEach((sum, x) => row[x] = !cover[x] ? NO_DATA : sum >= 0 ? sum / cover[x] : NO_COUNT);
  }
  irqCover.forEach((share, x) => { if (share > 0.5) tasks[x] = irqs[x]; });
  return {lane, rows, tasks, irqCover, rates};
}

function drawTasks(pen, colours, {tasks, irqCover}) {
  runs(tasks, (id, x, width) => {
    const owner = owners.get(id);
    if (id === NOBODY) {
      fill(pen, colours.hatch, x, 0, width, TASK_HEIGHT);
      return label(pen, colours.ink, 'samples lost', x + 4, TASK_HEIGHT / 2, width - 6);
    }
    if (id === NO_DATA) {
      fill(pen, colours.paper, x, 0, width, TASK_HEIGHT);
      return label(pen, colours.faint, 'offline, or not recorded', x + 4, TASK_HEIGHT / 2, width - 6);
    }
    if (owner.idle) return;
    pen.globalAlpha = view.chosen === null || view.chosen === id ? 1 : 0.2;
    fill(pen, owner.irq ? colours.alarm : owner.colour, x, 3, width - (width > 4), TASK_HEIGHT - 5);
    label(pen, owner.irq ? '#fff' : '#111', owner.name, x + 4, TASK_HEIGHT / 2 + 1, width - 7);
    pen.globalAlpha = 1;
  });
  irqCover.forEach((share, x) => {
    pen.globalAlpha = Math.min(1, 0.25 + 2 * share);
    if (share) fill(pen, colours.alarm, x, 0, 1, 3);
  });
  pen.globalAlpha = 1;
}

function drawLane(measured, peaks, colours, grid, width) {
  const {lane, rows, rates} = measured, height = TASK_HEIGHT + rows.length * ROW_HEIGHT;
  const pen = begin(lane.canvas, height);
  fill(pen, colours.panel, -GUTTER, 0, GUTTER + width, TASK_HEIGHT);
  for (const x of grid) fill(pen, colours.rule, x, TASK_HEIGHT, 1, height);
  if (lane.cpu !== null) {
    drawTasks(pen, colours, measured);
    label(pen, colours.faint, data.exact ? 'task' : '~ task', -48, TASK_HEIGHT / 2 + 1, 44);
  }
  rows.forEach(({event}, r) => {
    const top = TASK_HEIGHT + r * ROW_HEIGHT, bottom = top + ROW_HEIGHT - 1, colour = eventColour(event);
    runs(rates[r], (rate, x, run) => {
      if (rate === NO_COUNT) fill(pen, colours.hatch, x, top + 1, run, ROW_HEIGHT - 2);
      if (rate <= 0) return;
      const bar = rate / peaks[event] * (ROW_HEIGHT - 5);
      pen.globalAlpha = 0.5;
      fill(pen, colour, x, bottom - bar, run, bar);
      pen.globalAlpha = 1;
      fill(pen, colour, x, bottom - bar, run, Math.min(bar, 1.5));
    });
    fill(pen, colours.rule, -GUTTER, bottom, GUTTER + width, 1);
    fill(pen, colour, -GUTTER, top + 7, 3, ROW_HEIGHT - 14);
    label(pen, colours.ink, data.events[event], 9 - GUTTER, top + 12, GUTTER - 14);
    label(pen, colours.faint, `0 to ${metric(peaks[event])}/s`, 9 - GUTTER, top + 25, GUTTER - 14);
  });
  for (const [x] of markersInView(width)) fill(pen, colours.marker, x, TASK_HEIGHT, 1, height);
  pen.font = `bold ${FONT.replace('11', '12')}`;
  label(pen, colours.ink, lane.name, 9 - GUTTER, TASK_HEIGHT / 2 + 1, 90);
}

/** The pixel and text of each marker, one to a pixel. */
function markersInView(width) {
  const inView = data.markers.filter(([time]) => time >= view.from && time <= view.to);
  const pixel = time => Math.floor((time - view.from) / (view.to - view.from) * (width - 1));
  return [...new Map(inView.map(([time, text]) => [pixel(time), text]))].sort((a, b) => a[0] - b[0]);
}

/** Returns the pixels of the grid's lines. */
function drawAxis(colours, width) {
  const pen = begin(axis, AXIS_HEIGHT), perPixel = (view.to - view.from) / width, grid = [];
  const power = Math.max(0, Math.floor(Math.log10(110 * perPixel)));
  const step = [1, 2, 5, 10].map(n => n * 10 ** power).find(step => step >= 110 * perPixel);
  const phase = Number(origin % BigInt(step)), decimals = Math.max(0, 10 - String(step).length);
  for (let time = Math.ceil((view.from + phase) / step) * step - phase; time < view.to; time += step) {
    const x = Math.floor((time - view.from) / perPixel);
    grid.push(x);
    fill(pen, colours.faint, x, AXIS_HEIGHT - 17, 1, 17);
    label(pen, colours.faint, moment(time, decimals), x + 4, AXIS_HEIGHT - 10, 105);
  }
  label(pen, colours.faint, 'seconds, monotonic', 9 - GUTTER, AXIS_HEIGHT - 10, GUTTER - 14);
  markersInView(width).forEach(([x, text], i, all) => {
    fill(pen, colours.marker, x, 2, 1, AXIS_HEIGHT);
    fill(pen, colours.marker, x, 2, 5, 8);
    label(pen, colours.marker, text, x + 8, 8, (all[i + 1]?.[0] ?? width) - x - 10);
  });
  return grid;
}

function draw() {
  const colours = palette(), width = plotWidth(), grid = drawAxis(colours, width);
  const all = lanes.map(lane => measure(lane, width));
  // An event has one scale on all CPUs, so that they can be compared by eye.
  const peaks = data.events.map(() => 0);
  for (const {rows, rates} of all) {
    rows.forEach(({event}, r) => peaks[event] = Math.max(peaks[event], ...rates[r]));
  }
  for (const measured of all) drawLane(measured, peaks, colours, grid, width);
}
