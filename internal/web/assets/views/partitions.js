import { h } from '../dom.js';
import { nanoseconds, plural } from '../format.js';
import { live } from '../live.js';
import { code, empty, legend, muted, note, section } from '../widgets.js';

export const partitionsView = signal => [
  h('h1', {}, 'Partitions'),
  live(signal, {
    every: 2000,
    load: get => get('partitions'),
    render: maps => maps?.length > 0 ? [
      legend(['owner', 'owner'], ['backup', 'backup'], ['down', 'on a node that is down'],
        ['sound', 'all replicas'], ['moving', 'moving'], ['under-replicated', 'under-replicated'], ['unavailable', 'unavailable']),
      maps.map(partitionMap),
    ] : empty('There are no partitions until there is a cache. Make one with ', code('gridctl cache create NAME'), '.'),
  }),
];

const holders = p => [p.owner, ...p.backups ?? [], ...p.down ?? []].filter(Boolean);

function role(p, node) {
  if (p.owner === node) return 'owner';
  if (p.backups?.includes(node)) return 'backup';
  return p.down?.includes(node) ? 'down' : 'none';
}

function partitionMap({ namespace, partitions }) {
  const nodes = [...new Set(partitions.flatMap(holders))].sort();
  const labelEvery = Math.ceil(partitions.length / 32);
  const cells = kind => partitions.map((p, i) => h('td', { class: kind(p), title: describe(p, i), 'aria-label': kind(p) }));
  const owned = node => partitions.filter(p => p.owner === node).length;
  return section(namespace.name,
    note(plural(namespace.partitions, 'partition'), ' · ', plural(namespace.replicas, 'replica'), namespace.memory ? ' · in memory' : ' · on disk',
      namespace.ttl > 0 && ` · records live for ${nanoseconds(namespace.ttl)}`),
    h('div', { class: 'card scroll' }, h('table', { class: 'partitions' },
      h('tr', {}, h('th', {}), partitions.map((_, i) => h('th', { scope: 'col', 'aria-label': i }, h('span', {}, i % labelEvery === 0 && i)))),
      nodes.map(node => h('tr', { 'data-key': node }, h('th', { scope: 'row' }, node, ' ', muted(`owns ${owned(node)}`)), cells(p => role(p, node)))),
      h('tr', { class: 'health' }, h('th', { scope: 'row' }, muted('replicas')), cells(p => p.health)))));
}

const describe = (p, i) => [
  `Partition ${i}: ${p.health}`,
  `owner: ${p.owner || 'none'}`,
  p.backups && `backups: ${p.backups.join(', ')}`,
  p.down && `down: ${p.down.join(', ')}`,
].filter(Boolean).join('\n');
