import { now } from '../api.js';
import { h, patch } from '../dom.js';
import { bytes, count, dateTime, pairs, plural, zoned } from '../format.js';
import { live } from '../live.js';
import { badge, code, empty, facts, link, muted, note, problem, section, table } from '../widgets.js';
import { logSection } from './log.js';
import { progress, runTable, took } from './runs.js';
import { timelineSection } from './timeline.js';

const shownSteps = 200;

// A long timeline is stored just after its run has ended, unless the coordinator dies then.
const timelineLag = 30_000;

export function runView(signal, id) {
  const path = `runs/${encodeURIComponent(id)}`;
  const title = h('h1', {}, 'Run ', id);
  const timeline = timelineSection();
  const counters = h('div', {});
  const steps = h('div', {});
  const rest = h('div', { hidden: true }, timeline.element, steps, counters);
  let over = false;

  const summary = live(signal, {
    every: 500,
    load: async get => ({ run: await get(path), trace: await get(`${path}/timeline`) }),
    settled: ({ run, trace }) => run.finished && (trace.final || now() - Date.parse(run.finished) > timelineLag),
    render: ({ run, trace }) => {
      over = Boolean(run.finished);
      patch(title, run.task, ' ', badge(run.state), ' ', muted(code(run.id)));
      patch(counters, counterSection(run));
      timeline.show(run, trace);
      if (rest.hidden) rest.append(logSection(signal, path));
      if (!steps.firstChild && trace.spans?.some(s => s.stage === 'flow')) steps.append(stepSection(signal, id, () => over));
      rest.hidden = false;
      return [overview(run), run.error && failure(run.error), run.stages?.length > 0 && stageTable(run)];
    },
  });
  return [title, summary, rest];
}

const overview = run => facts(
  ['Submitted', dateTime(run.submitted)],
  [run.finished ? 'Took' : 'So far', took(run)],
  ['Retries', count(run.retries)],
  ['Coordinator', run.coordinator],
  ['Priority', run.priority !== 0 && run.priority],
  ['Plugin', code(run.plugin.slice(0, 12))],
  ['Schedule', run.schedule && link('schedules', run.schedule)],
  ['Scheduled for', run.scheduled && zoned(run.scheduled)],
  ['Step of', run.flow && link('runs', run.flow)],
  ['Read from caches', run.bytes_read > 0 && `${bytes(run.bytes_read)}, ${Math.round(100 * run.local_share)}% locally`],
  ['Shuffled', run.bytes_shuffled > 0 && bytes(run.bytes_shuffled)],
  ['Bad records', run.bad_records > 0 && count(run.bad_records)],
);

const failure = error => problem(
  error.job && h('strong', {}, error.job, ' failed', error.node && ` on node ${error.node}`, error.attempts > 1 && ` after ${plural(error.attempts, 'attempt')}`, ': '),
  error.message,
  error.code && [' ', code(error.code)],
  error.stack && h('pre', {}, error.stack));

const stageTable = run => table([
  ['Stage', s => `${s.name}s`],
  ['Done', s => progress(run, s.done, s.jobs)],
  ['By node', s => pairs(s.nodes, (node, jobs) => `${count(jobs)} on ${node}`), 'text'],
], run.stages, s => s.name);

function counterSection({ counters }) {
  const all = Object.entries(counters);
  return all.length > 0 && section('Counters', facts(...all.map(([name, n]) => [name, count(n)])));
}

const stepSection = (signal, id, over) => section('Steps', live(signal, {
  every: 2000,
  load: async get => ({ last: over(), steps: await get(`runs?limit=${shownSteps}&flow=${encodeURIComponent(id)}`) }),
  settled: ({ last, steps }) => last && steps.every(step => step.finished),
  render: ({ steps }) => steps.length > 0
    ? [runTable(steps), steps.length === shownSteps && note(`These are the latest ${shownSteps}.`)]
    : empty('The flow has started no step.'),
}));
