import { h } from '../dom.js';
import { bytes, count, dateTime, nanoseconds, plural } from '../format.js';
import { live } from '../live.js';
import { code, empty, facts, link, muted, note, section, table } from '../widgets.js';
import { openConsole } from './sql.js';

const every = 5000;

const records = c => c.size ? count(c.size.records) : muted('unknown');
const size = c => c.size && bytes(c.size.bytes);
const spread = c => c.replicated ? 'on every node' : plural(c.namespace.partitions, 'partition');
const storage = c => `${plural(c.namespace.replicas, 'replica')} ${c.namespace.memory ? 'in memory' : 'on disk'}`;
const ttl = c => c.namespace.ttl > 0 && nanoseconds(c.namespace.ttl);

// Counting asks every partition, so the list comes first without it.
export function cachesView(signal) {
  let counting = false;
  const caches = live(signal, {
    every,
    load: get => get(counting ? 'caches?count' : 'caches'),
    render: list => {
      const shown = list.length > 0 ? cacheTable(list, counting) : empty('There are no caches yet. Make one with ', code('gridctl cache load NAME FILE'), '.');
      if (!counting) {
        counting = true;
        caches.refresh();
      }
      return shown;
    },
  });
  return [h('h1', {}, 'Caches'), caches];
}

const cacheTable = (caches, counted) => table([
  ['Cache', c => link('caches', c.name), 'text'],
  ['Records', c => counted ? records(c) : muted('…'), 'number'],
  ['Size', size, 'number'],
  ['Key', c => c.key?.join(', ')],
  ['Affinity', c => c.affinity],
  ['Spread', spread],
  ['Storage', storage],
  ['TTL', ttl],
], caches, c => c.name);

export function cacheView(signal, name) {
  const query = h('button', { type: 'button' }, 'Query');
  const quoted = name.split('.').map(part => `"${part.replaceAll('"', '""')}"`).join('.');
  query.addEventListener('click', () => openConsole(`SELECT * FROM ${quoted} LIMIT 100`));
  return [
    h('div', { class: 'heading' }, h('h1', {}, name), query),
    live(signal, { every, load: get => get(`cache?name=${encodeURIComponent(name)}`), render: cacheDetail }),
  ];
}

const cacheDetail = c => [
  facts(['Records', records(c)], ['Size', size(c)], ['Key', c.key?.join(', ')], ['Affinity', c.affinity],
    ['Namespace', c.namespace.name], ['Spread', spread(c)], ['Storage', storage(c)], ['TTL', ttl(c)]),
  section('Records', c.sample.length > 0 ? table([
    ['Key', r => r.key.map(part => h('span', { class: 'part' }, part)), 'mono key'],
    ['Value', r => r.value, 'mono text'],
    ['Generation', r => r.generation, 'number'],
    ['Expires', r => r.expires && dateTime(r.expires)],
  ], c.sample, r => JSON.stringify(r.key)) : empty('The cache is empty.'),
  c.size?.records > c.sample.length && note(`These are ${c.sample.length} of them, in no particular order.`)),
];
