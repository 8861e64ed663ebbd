import { h } from '../dom.js';
import { bytes, count, duration, labels, nanoseconds, plural, zoned } from '../format.js';
import { live } from '../live.js';
import { badge, code, empty, facts, link, note, section, table, tone } from '../widgets.js';

const every = 2000;

const next = s => s.paused ? badge('paused') : s.next?.length > 0 && zoned(s.next[0]);

export const schedulesView = signal => [
  h('h1', {}, 'Schedules'),
  live(signal, {
    every,
    load: get => get('schedules'),
    render: schedules => schedules.length > 0 ? table([
      ['Schedule', s => link('schedules', s.name)],
      ['Spec', s => s.spec, 'mono'],
      ['Zone', s => s.zone],
      ['Runs', s => s.sql ? h('code', { class: 'brief' }, s.sql.slice(0, 200)) : s.task, 'text'],
      ['Next', next],
      ['Last', s => s.last && [badge(s.last.state), ' ', zoned(s.last.scheduled)]],
    ], schedules, s => s.name) : empty('There are no schedules yet. Make one with ', code('gridctl cron add'), '.'),
  }),
];

export const scheduleView = (signal, name) => [
  h('h1', {}, name),
  live(signal, { every, load: get => get(`schedule?name=${encodeURIComponent(name)}`), render: s => [settings(s), history(s.history ?? [])] }),
];

const settings = s => facts(
  ['Spec', code(s.spec)],
  ['Zone', s.zone],
  ['Next', next(s)],
  ['SQL', s.sql && code(s.sql)],
  ['Plugin', s.plugin && code(s.plugin.replace(/^([0-9a-f]{12})[0-9a-f]{52}$/, '$1'))],
  ['Task', s.task],
  ['Argument', s.arg && code(s.arg)],
  ['Input', s.inputs?.join('\n')],
  ['Output', s.output && `${s.output}${s.merge ? ', merged' : ''}`],
  ['Overlap', s.overlap],
  ['Missed ticks', `${s.missed}${s.missed_window ? `, within ${nanoseconds(s.missed_window)}` : ''}`],
  ['Labels', labels(s.labels)],
  ['Priority', s.priority !== 0 && s.priority],
  ['Retries', !s.sql && count(s.retries)],
  ['Bad records allowed', s.max_bad_records && count(s.max_bad_records)],
  ['Timeout', s.timeout && nanoseconds(s.timeout)],
  ['Job timeout', s.job_timeout && nanoseconds(s.job_timeout)],
  ['Memory limit', s.memory_limit && bytes(s.memory_limit)],
  ['Webhook host', s.webhook],
  ['Environment', s.env?.join(', ')],
);

const history = ticks => section('History', ticks.length > 0 ? [
  durations(ticks),
  table([
    ['Scheduled', t => zoned(t.scheduled)],
    ['State', t => badge(t.state)],
    ['Took', t => t.duration > 0 && duration(1000 * t.duration), 'number'],
    ['Run', t => t.run && link('runs', t.run), 'mono'],
    ['Note', remark, 'text'],
  ], ticks, t => t.number),
  ticks.at(-1).number > 1 && note(`These are the latest ${ticks.length} entries.`),
] : empty('It has not fired yet.'));

function durations(ticks) {
  const longest = Math.max(...ticks.map(t => t.duration), 1e-9);
  return h('div', { class: 'card durations', role: 'img', 'aria-label': 'How long each tick took, oldest first' },
    ticks.toReversed().map(t => h('span', {
      'data-key': t.number,
      class: tone(t.state),
      style: `height: ${100 * t.duration / longest}%`,
      title: `${zoned(t.scheduled)}: ${t.state}, ${duration(1000 * t.duration)}`,
    })));
}

const remark = t => [
  t.cause !== 'spec' && t.cause,
  t.count > 1 && `${plural(t.count, 'tick')} up to ${zoned(t.last)}`,
  t.reason,
  t.error,
  t.changed > 0 && `${plural(t.changed, 'row')} changed`,
  t.webhook && `webhook ${t.webhook}`,
].filter(Boolean).join('; ');
