import { now } from '../api.js';
import { h } from '../dom.js';
import { count, duration, labels, plural, sum } from '../format.js';
import { live } from '../live.js';
import { badge, link, meter, muted, section, table } from '../widgets.js';

const samples = 60;
const shownRuns = 3;

export function nodesView(signal) {
  const history = new Map(); // of each node's busy share
  let surveyed = []; // which takes the store, and so may be slow or fail
  const nodes = live(signal, {
    load: get => get('nodes'),
    render: members => {
      for (const m of members ?? []) history.set(m.name, [...history.get(m.name) ?? [], busy(m) / m.slots].slice(-samples));
      return nodeTable(merge(members ?? [], surveyed), history);
    },
  });
  const health = live(signal, {
    every: 3000,
    load: get => get('status'),
    render: status => {
      const first = surveyed.length === 0;
      surveyed = status.nodes ?? [];
      if (first) nodes.refresh();
      return [verdict(status), status.data.length > 0 && dataTable(status.data)];
    },
  });
  return [h('h1', {}, 'Nodes'), nodes, section('Health', health)];
}

const load = node => sum(Object.values(node.load ?? {}), batches => batches);
const busy = node => Math.min(load(node), node.slots);

function merge(members, surveyed) {
  const nodes = new Map(surveyed.map(n => [n.name, { ...n, state: 'down' }]));
  // A member's own replicas are a setting of the store, not what it holds.
  for (const m of members) nodes.set(m.name, { ...m, replicas: undefined, ...nodes.get(m.name), state: m.draining ? 'draining' : 'up' });
  return [...nodes.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

function nodeTable(nodes, history) {
  const ifAlive = cell => n => n.state !== 'down' && cell(n);
  return table([
    ['Node', n => h('strong', {}, n.name)],
    ['State', n => [badge(n.state), n.full && badge('disk full')]],
    ['Busy slots', ifAlive(n => meter(busy(n), n.slots, 'active', `${busy(n)} of ${n.slots}`))],
    ['Lately', ifAlive(n => sparkline(history.get(n.name)))],
    ['Queued', ifAlive(n => count(load(n) - busy(n))), 'number'],
    ['Runs', ifAlive(runsOn), 'mono'],
    ['Owns', n => n.owns, 'number'],
    ['Replicas', n => n.replicas, 'number'],
    ['Role', n => n.role],
    ['Address', n => n.listen, 'mono'],
    ['Labels', n => labels(n.labels)],
    ['Up for', ifAlive(n => duration(Math.floor((now() - Date.parse(n.started)) / 1000) * 1000)), 'number'],
  ], nodes, n => n.name);
}

function runsOn(node) {
  const ids = Object.keys(node.load ?? {}).filter(id => id !== '');
  return [ids.slice(0, shownRuns).map(id => [link('runs', id, `…${id.slice(-6)}`), ' ']), ids.length > shownRuns && muted(`+${ids.length - shownRuns}`)];
}

const sparkline = shares => h('span', { class: 'sparkline', role: 'img', 'aria-label': 'Busy slots since this page was opened' },
  shares.map(share => h('span', { style: `height: ${100 * share}%` })));

const verdict = ({ healthy, problems, rebalancing }) => h('div', { class: `banner ${healthy ? 'good' : 'bad'}` },
  h('strong', {}, healthy ? 'The cluster is healthy.' : 'The cluster is not healthy.'),
  healthy && ' Every node is up, and all data has its replicas.',
  rebalancing && ' Replicas are moving between nodes.',
  !healthy && h('ul', {}, problems.map(text => h('li', {}, text))));

const dataTable = data => table([
  ['Data', d => d.name, 'text'],
  ['Parts', d => count(d.parts), 'number'],
  ['Kept in', d => plural(d.replicas, 'replica'), 'number'],
  ['Under-replicated', d => count(d.under_replicated.length), 'number'],
  ['Unavailable', d => count(d.unavailable.length), 'number'],
  ['Moving', d => count(d.moving), 'number'],
], data, d => d.name);
