// SPDX-License-Identifier: GPL-2.0-only OR MIT

// The tables, and what the mouse and keys do. Texts from the capture are only ever text nodes.

const byId = id => document.getElementById(id);
const timeline = byId('timeline'), tip = byId('tip'), cursor = byId('cursor');
const NARROWEST = 100;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

let frame = 0, addressTimer = 0;

function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    draw();
  });
}

function show(from, to) {
  const length = Math.min(span, Math.max(NARROWEST, to - from));
  view.from = Math.max(0, Math.min(span - length, (from + to - length) / 2));
  view.to = view.from + length;
  const [first, last] = [moment(view.from, 9), moment(view.to, 9)];
  byId('view').textContent = `${duration(length)} in view`;
  byId('detail').textContent = !data.resolution ? '' :
    `Short intervals are merged into steps of up to ${duration(data.resolution)}. For more detail ` +
    `here, run: gharial report --html --from ${first} --to ${last}`;
  // The address keeps the view, so that it can be passed on.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, '', `#${first}-${last}`), 300);
  redraw();
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  factor = Math.max(factor, NARROWEST / (view.to - view.from));
  show(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
}

function pan(share) {
  const shift = (view.to - view.from) * share;
  show(view.from + shift, view.to + shift);
}

function showAddress() {
  const times = location.hash.match(/^#(\d+)\.?(\d*)-(\d+)\.?(\d*)$/);
  const time = i => Number(BigInt(times[i] + times[i + 1].padEnd(9, '0').slice(0, 9)) - origin);
  if (times) show(time(1), time(3)); else show(0, span);
}

const pixelOf = event => event.clientX - axis.getBoundingClientRect().left - GUTTER;
const timeAt = x => view.from + x / plotWidth() * (view.to - view.from);

/** The lines of the tooltip for a time in a lane. */
function describe(lane, time) {
  const i = segmentAt(lane, time);
  if (!(lane.starts[i] <= time)) return [[`${lane.name}: offline, or not recorded`]];
  const owner = owners.get(lane.owners[i]), hit = owners.get(lane.hits[i]);
  const who = !owner ? 'samples lost' :
    `${lane.mixed[i] && lane.owners[i] !== SEVERAL ? 'mostly ' : ''}${owner.name}${owner.ids}` +
    (data.exact || owner.irq ? '' : ', when sampled');
  const gap = lane.gaps.find(([start, end]) => start <= time && time < end);
  return [
    [lane.name, lane.cpu === null ? '' : who],
    ...hit ? [['hit', hit.name + hit.ids]] : [],
    ['time', `${moment(lane.starts[i])} + ${duration(lane.lengths[i])}`],
    ...lane.rows.map(({event, counts}) => [data.events[event], counts[i] < 0
      ? (gap ? `missing: ${gap[2]}` : 'not counted')
      : `${counts[i].toLocaleString('en')}   (${metric(counts[i] / lane.lengths[i] * 1e9)}/s)`]),
  ];
}

function hover(event) {
  const x = pixelOf(event), lane = lanes.find(lane => lane.canvas === event.target);
  const markers = markersInView(plotWidth()).filter(([at]) => Math.abs(at - x) < 6);
  const lines = [...markers.map(([, text]) => ['marker', text]), ...lane ? describe(lane, timeAt(x)) : []];
  cursor.hidden = x < 0 || event.target.tagName !== 'CANVAS';
  tip.hidden = cursor.hidden || !lines.length;
  Object.assign(cursor.style, {left: `${GUTTER + x}px`, width: 0});
  tip.replaceChildren(element('table', {},
    lines.map(line => element('tr', {}, line.map(text => element('td', {}, text))))));
  const place = (at, size, room) => `${Math.max(0, at + size + 24 < room ? at + 16 : at - size - 16)}px`;
  tip.style.left = place(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = place(event.clientY, tip.offsetHeight, innerHeight);
}

function listen() {
  let drag = null;
  const onPlot = event => event.target.tagName === 'CANVAS' && pixelOf(event) >= 0;
  timeline.addEventListener('wheel', event => {
    if (!onPlot(event)) return;
    event.preventDefault();
    const pixels = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX * pixels / plotWidth());
    else zoom(Math.exp(event.deltaY * pixels / 300), timeAt(pixelOf(event)));
    hover(event);
  }, {passive: false});
  timeline.onpointerdown = event => {
    if (!onPlot(event) || event.button) return;
    drag = {x: pixelOf(event), selecting: event.shiftKey || event.target === axis};
    event.target.setPointerCapture(event.pointerId);
    tip.hidden = true;
  };
  timeline.onpointermove = event => {
    if (!drag) return hover(event);
    const x = pixelOf(event);
    if (!drag.selecting) {
      pan((drag.x - x) / plotWidth());
      drag.x = x;
    }
    cursor.style.left = `${GUTTER + Math.min(x, drag.x)}px`;
    cursor.style.width = `${Math.abs(x - drag.x)}px`;
  };
  timeline.onpointerup = event => {
    const x = pixelOf(event);
    if (drag?.selecting && Math.abs(x - drag.x) > 3) show(timeAt(Math.min(x, drag.x)), timeAt(Math.max(x, drag.x)));
    drag = null;
    hover(event);
  };
  timeline.onpointercancel = timeline.onpointerleave = () => {
    drag = null;
    tip.hidden = cursor.hidden = true;
  };
  const keys = {
    w: () => zoom(0.5), s: () => zoom(2), a: () => pan(-0.2), d: () => pan(0.2), 0: () => show(0, span),
  };
  Object.assign(keys, {'+': keys.w, '=': keys.w, '-': keys.s, arrowleft: keys.a, arrowright: keys.d});
  onkeydown = event => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key.toLowerCase()]?.();
  };
  byId('zoom-in').onclick = keys.w;
  byId('zoom-out').onclick = keys.s;
  byId('zoom-all').onclick = keys[0];
  onhashchange = showAddress;
  new ResizeObserver(redraw).observe(timeline);
  matchMedia('(prefers-color-scheme: dark)').onchange = redraw;
}

/** A moment's row zooms to it, and an owner's row picks it out. */
function choose(row, tr) {
  if (row.span) {
    const [from, to] = row.span.map(time => Number(BigInt(time) - origin));
    const margin = 2 * (to - from) || 1e6;
    show(from - margin, to + margin);
  } else {
    view.chosen = view.chosen === row.owner ? null : row.owner;
    document.querySelector('.chosen')?.classList.remove('chosen');
    tr.classList.toggle('chosen', view.chosen !== null);
    redraw();
  }
  timeline.scrollIntoView();
}

function table({title, note, headings, rows}) {
  const cells = (tag, texts) =>
    texts.map((text, i) => element(tag, {className: headings[i].numeric ? 'number' : ''}, text));
  const body = rows.map(row => {
    const tr = element('tr', {}, cells('td', row.cells));
    if (row.span || row.owner !== null) {
      tr.tabIndex = 0;
      tr.title = 'Show on the timeline';
      tr.onclick = () => choose(row, tr);
      tr.onkeydown = event => { if (event.key === 'Enter') tr.click(); };
    }
    return tr;
  });
  const head = element('tr', {}, cells('th', headings.map(heading => heading.name)));
  return element('section', {},
    element('h2', {}, title, element('small', {}, note)),
    element('div', {className: 'scroller'}, element('table', {}, head, body)));
}

function toggle(name, event) {
  const box = element('input', {type: 'checkbox', checked: true});
  box.style.accentColor = eventColour(event);
  box.onchange = () => {
    view.hidden[box.checked ? 'delete' : 'add'](event);
    redraw();
  };
  return element('label', {}, box, name);
}

const {facts, warnings, tables, legend} = data.report;
document.title = `Gharial: ${facts[0][1]}`;
byId('facts').append(...facts.map(([name, fact]) =>
  element('div', {}, element('dt', {}, name), element('dd', {}, fact))));
byId('warnings').append(...warnings.map(warning => element('li', {}, `Warning: ${warning}`)));
byId('toggles').append(...data.events.map(toggle));
byId('lanes').append(...lanes.map(lane => lane.canvas = element('canvas', {ariaLabel: lane.name})));
byId('tables').append(...tables.map(table));
byId('legend').textContent = [...legend, 'Hatching marks missing counts and lost samples.'].join('\n');
listen();
showAddress();
draw();
