import { now } from '../api.js';
import { h } from '../dom.js';
import { count, dateTime, duration, sum } from '../format.js';
import { live } from '../live.js';
import { badge, code, empty, link, meter, note, table, tone } from '../widgets.js';

export function runsView(signal) {
  const limit = h('select', { id: 'limit' }, [50, 200, 1000].map(n => h('option', { value: n }, `latest ${count(n)}`)));
  const runs = live(signal, {
    load: get => get(`runs?limit=${limit.value}`),
    render: list => list.length > 0
      ? [runTable(list), list.length === Number(limit.value) && note('There may be older runs. ', code('gridctl run list'), ' has them all.')]
      : empty('There are no runs yet. Start one with ', code('gridctl submit'), '.'),
  });
  limit.ariaLabel = 'How many runs to show';
  limit.addEventListener('change', runs.refresh);
  return [h('div', { class: 'heading' }, h('h1', {}, 'Runs'), limit), runs];
}

export const took = run => duration((run.finished ? Date.parse(run.finished) : now()) - Date.parse(run.submitted));

export const progress = (run, done, jobs) => meter(done, jobs, tone(run.state), `${count(done)} of ${count(jobs)}`);

export const runTable = runs => table([
  ['Run', run => link('runs', run.id), 'mono'],
  ['Task', run => run.task],
  ['State', run => badge(run.state)],
  ['Jobs', run => run.stages?.length > 0 && progress(run, sum(run.stages, s => s.done), sum(run.stages, s => s.jobs))],
  ['Retries', run => run.retries > 0 && count(run.retries), 'number'],
  ['Submitted', run => dateTime(run.submitted)],
  ['Took', took, 'number'],
  ['Note', remark, 'text'],
], runs, run => run.id);

function remark(run) {
  if (run.state === 'failed') return h('span', { class: 'brief' }, run.error.message.slice(0, 200));
  if (run.schedule) return ['tick of ', link('schedules', run.schedule)];
  return run.flow && ['step of ', link('runs', run.flow, 'a flow')];
}
