// Draws a run's attempts over time, with a row for each slot of each node.

import { h, patch } from '../dom.js';
import { duration, plural } from '../format.js';
import { badge, empty, legend, note, section, table } from '../widgets.js';
import { describe, interpret, isDriver, remark, subject } from './attempts.js';

const listedPerLook = 20;
const hint = 'Point at a bar for its details. Drag across to zoom, or use the keys + − ← → and 0.';

// Returns the element, and a function that gives it the run and its timeline.
export function timelineSection() {
  const chart = h('div', { class: 'chart', tabindex: 0, role: 'group', 'aria-label': 'Attempts by node over time' });
  const brush = h('div', { class: 'brush', hidden: true });
  const detail = h('p', { class: 'note detail' }, hint);
  const reset = h('button', { type: 'button', hidden: true }, 'Show all');
  const key = h('div', {});
  const card = h('div', { class: 'card timeline' }, chart, brush, detail);
  const below = h('div', {});
  let model, run, final, zoomed;

  const range = () => zoomed ?? { from: 0, to: model.length };

  function draw() {
    card.hidden = model.spans.length === 0;
    reset.hidden = !zoomed;
    patch(key, !card.hidden && colors(model));
    patch(chart, axis(range()), lanes(model, range()), model.adoptions.map(a => adoption(a, range())));
    patch(below,
      card.hidden && empty(run.finished ? 'No attempt was recorded.' : 'No job has begun yet.'),
      !card.hidden && run.finished && !final && note('The end of this timeline has not been stored.'),
      notable(model.spans));
  }

  function zoom(from, to) {
    const width = Math.max(to - from, 0.1);
    const start = Math.max(0, Math.min(from, model.length - width));
    zoomed = width < model.length ? { from: start, to: start + width } : undefined;
    draw();
  }

  reset.addEventListener('click', () => {
    zoom(0, Infinity);
    chart.focus();
  });
  chart.addEventListener('pointerover', ({ target }) => {
    const span = model.spans.find(s => s.key === target.dataset.key);
    if (span) patch(detail, describe(span));
  });
  zoomByKeys(chart, range, zoom);
  zoomByDragging(chart, brush, range, zoom);

  return {
    element: h('section', {}, h('div', { class: 'heading' }, h('h2', {}, 'Timeline'), reset, key), card, below),
    show(latest, trace) {
      [run, final, model] = [latest, trace.final, interpret(latest, trace)];
      draw();
    },
  };
}

function zoomByKeys(chart, range, zoom) {
  // How far each end moves, in widths of what is shown.
  const moves = { '+': [0.25, -0.25], '=': [0.25, -0.25], '-': [-0.5, 0.5], ArrowLeft: [-0.25, -0.25], ArrowRight: [0.25, 0.25], 0: [0, Infinity] };
  chart.addEventListener('keydown', event => {
    const move = moves[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const { from, to } = range();
    zoom(from + move[0] * (to - from), to + move[1] * (to - from));
  });
}

function zoomByDragging(chart, brush, range, zoom) {
  let anchor;
  const ends = event => [anchor, event.clientX].sort((a, b) => a - b);
  const stop = () => { anchor = undefined; brush.hidden = true; };
  chart.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    anchor = event.clientX;
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener('pointermove', event => {
    if (anchor === undefined) return;
    const [left, right] = ends(event);
    brush.hidden = false;
    brush.style.cssText = `left: ${left - brush.parentNode.getBoundingClientRect().left}px; width: ${right - left}px`;
  });
  chart.addEventListener('pointerup', event => {
    const [left, right] = ends(event);
    const plot = chart.querySelector('.ticks').getBoundingClientRect();
    const { from, to } = range();
    const time = x => from + (to - from) * Math.max(0, Math.min(1, (x - plot.left) / plot.width));
    if (anchor !== undefined && right - left > 4) zoom(time(left), time(right));
    stop();
  });
  chart.addEventListener('pointercancel', stop);
}

const percent = (time, { from, to }) => 100 * (Math.max(from, Math.min(time, to)) - from) / (to - from);

const stageClass = (stages, stage) => `stage-${stages.indexOf(stage) % 2}`;

function colors({ spans, stages }) {
  const meanings = { running: 'running', straggler: 'straggler', retry: 'retry', copy: 'speculative copy', failed: 'failed', lost: 'lost', cancelled: 'cancelled' };
  const drivers = [...new Set(spans.filter(isDriver).map(s => s.stage))];
  return legend(
    ...stages.map(stage => [`done ${stageClass(stages, stage)}`, `${stage}s`]),
    ...drivers.length > 0 ? [['done driver', drivers.join(', ')]] : [],
    ...Object.entries(meanings).filter(([look]) => spans.some(s => s.look === look)));
}

function axis(range) {
  const minute = 60_000;
  const rough = (range.to - range.from) / 8;
  const unit = [60 * minute, minute].find(u => u <= rough) ?? 1;
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const step = [1, 2, 5, 10].map(n => n * power).find(s => s >= rough);
  const ticks = [];
  for (let n = Math.ceil(range.from / step); n * step <= range.to; n++) ticks.push(n * step);
  // Far into a run, a rounded duration would not tell neighbours apart.
  const label = time => range.from > 20 * step ? `${(time / 1000).toFixed(Math.max(0, 3 - Math.floor(Math.log10(step))))} s` : duration(time);
  return h('div', { class: 'ticks', 'data-key': 'ticks' },
    ticks.map(time => h('span', { style: `left: ${percent(time, range)}%` }, percent(time, range) < 96 && label(time))));
}

function lanes({ spans, stages }, range) {
  const byNode = [...Map.groupBy(spans, s => s.node)].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  const rows = new Set(spans.map(s => `${s.node} ${s.slot}`)).size;
  const height = Math.max(4, Math.min(20, Math.floor(400 / rows)));
  return byNode.map(([node, onNode]) => h('div', { class: 'lane', 'data-key': `node ${node}`, 'data-node': node },
    h('span', { class: 'name', title: node }, node),
    h('div', { class: 'slots' }, [...Map.groupBy(onNode, s => s.slot)].sort(([a], [b]) => a - b).map(([slot, inSlot]) =>
      h('div', { class: 'slot', 'data-key': slot, style: `height: ${slot < 0 ? 6 : height}px` },
        inSlot.filter(s => s.end >= range.from && s.start <= range.to).map(s => bar(s, stages, range)))))));
}

function bar(span, stages, range) {
  const left = percent(span.start, range);
  const width = percent(span.end, range) - left;
  const labelled = width > 11 && span.jobs === 1 && !isDriver(span);
  return h('div', {
    'data-key': span.key,
    class: `bar ${span.look} ${isDriver(span) ? 'driver' : stageClass(stages, span.stage)}${width > 0.4 && span.jobs === 1 ? ' apart' : ''}`,
    style: `left: ${left.toFixed(3)}%; width: ${width.toFixed(3)}%`,
  }, labelled && h('span', {}, subject(span), span.look !== 'done' && ` · ${span.look}`));
}

const adoption = ({ node, at }, range) => at >= range.from && at <= range.to &&
  h('div', { class: 'overlay', 'data-key': `adoption ${at}` },
    h('span', { class: `adoption${percent(at, range) > 70 ? ' late' : ''}`, style: `left: ${percent(at, range)}%` }, h('span', {}, `adopted by ${node}`)));

function notable(spans) {
  const all = spans.filter(s => s.look !== 'done' && s.look !== 'running' && (s.look !== 'cancelled' || s.slow || s.copy));
  const listed = [...Map.groupBy(all, s => s.look)]
    .flatMap(([look, alike]) => (look === 'straggler' ? alike.toSorted((a, b) => b.busy - a.busy) : alike).slice(0, listedPerLook))
    .sort((a, b) => a.start - b.start);
  return listed.length > 0 && section('Failures, retries and stragglers',
    h('div', { class: 'attempts' }, table([
      ['What', s => badge(s.look)],
      ['Job', subject],
      ['Attempt', s => s.attempt, 'number'],
      ['Node', s => s.node],
      ['Began', s => duration(s.start), 'number'],
      ['Took', s => duration(s.end - s.start), 'number'],
      ['Note', remark, 'text'],
    ], listed, s => s.key)),
    all.length > listed.length && note(`The timeline has ${plural(all.length - listed.length, 'further bar')} of these kinds.`));
}
