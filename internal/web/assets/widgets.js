// The pieces that views share.

import { h } from './dom.js';

export const link = (section, name, ...content) =>
  h('a', { href: `#/${section}/${encodeURIComponent(name)}` }, content.length > 0 ? content : name);

export const code = text => h('code', {}, text);

export const muted = (...content) => h('span', { class: 'muted' }, content);

export const empty = (...content) => h('p', { class: 'empty' }, content);

export const note = (...content) => h('p', { class: 'note' }, content);

export const problem = (...content) => h('div', { class: 'banner bad' }, content);

export const section = (title, ...content) => h('section', { 'data-key': title }, h('h2', {}, title), content);

const tones = {
  good: ['up', 'succeeded'],
  active: ['running'],
  warning: ['draining', 'missed', 'retry', 'copy', 'paused'],
  bad: ['down', 'failed', 'disk full'],
  lost: ['lost'],
};

export const tone = state => Object.keys(tones).find(name => tones[name].includes(state)) ?? 'plain';

export const badge = state => h('span', { class: `badge ${tone(state)}` }, state);

export const meter = (part, whole, color, label) => h('span', { class: 'meter' },
  h('span', { class: 'track' }, h('span', { class: color, style: `width: ${whole > 0 ? 100 * Math.min(1, part / whole) : 0}%` })),
  h('span', {}, label));

// Takes pairs of a name and its content, and leaves out those without any.
export const facts = (...pairs) => h('dl', { class: 'facts' },
  pairs.filter(([, content]) => content).map(([name, content]) => h('div', { 'data-key': name }, h('dt', {}, name), h('dd', {}, content))));

// A column has a title, a function from a row to its cell, and perhaps a class: number, text or mono.
export const table = (columns, rows, key = () => null) => h('div', { class: 'card scroll' },
  h('table', {},
    h('thead', {}, h('tr', {}, columns.map(([title, , kind]) => h('th', { scope: 'col', class: kind }, title)))),
    h('tbody', {}, rows.map(row => h('tr', { 'data-key': key(row) }, columns.map(([, cell, kind]) => h('td', { class: kind }, cell(row))))))));

// Takes pairs of a swatch's class and what it means.
export const legend = (...entries) => h('ul', { class: 'legend' },
  entries.map(([kind, meaning]) => h('li', {}, h('span', { class: `swatch ${kind}` }), meaning)));
