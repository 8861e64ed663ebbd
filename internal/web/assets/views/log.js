import { h } from '../dom.js';
import { clock, count, plural } from '../format.js';
import { live } from '../live.js';
import { empty, muted, note } from '../widgets.js';

const shownLines = 1000;

// Returns the end of the log of the run at a path. It asks only for the lines that are new.
export function logSection(signal, path) {
  const find = h('input', { id: 'find', type: 'search', placeholder: 'Find text, node or level', 'aria-label': 'Find in the log' });
  const fresh = () => ({ lines: [], matches: 0, seen: 0, wanted: find.value });
  let log = fresh();

  async function load(get) {
    const before = log;
    const page = await get(`${path}/log?seen=${before.seen}&find=${encodeURIComponent(before.wanted)}`);
    if (before.seen > 0 && page.coordinator !== before.coordinator) {
      log = fresh();
      return load(get);
    }
    return { ...before, ...page, lines: [...before.lines, ...page.lines].slice(-shownLines), matches: before.matches + page.matches };
  }

  const lines = live(signal, {
    load,
    settled: ({ over }) => over,
    render: loaded => {
      log = loaded;
      followEnd(lines.querySelector('.log'), () => lines.querySelector('.log'));
      return listing(log);
    },
  });
  find.addEventListener('input', () => {
    log = fresh();
    lines.refresh();
  });
  return h('section', {}, h('div', { class: 'heading' }, h('h2', {}, 'Log'), find), lines);
}

// Stays at the end of the log once it has been updated, unless the reader has scrolled away or selected some.
function followEnd(before, after) {
  if (before && (before.scrollHeight - before.scrollTop - before.clientHeight > 2 || !getSelection().isCollapsed)) return;
  queueMicrotask(() => after()?.scrollTo({ top: after().scrollHeight }));
}

function listing({ lines, matches, wanted }) {
  if (lines.length === 0) return empty(wanted ? 'No line matches.' : 'The jobs have logged nothing.');
  return [
    h('div', { class: 'card log', tabindex: 0, role: 'group', 'aria-label': 'Log' }, lines.map(line => h('div', { 'data-key': line.number },
      muted(clock(line.time), ' ', line.node, ' '), h('span', { class: 'level', 'data-level': line.level }, line.level), ' ', line.text))),
    matches > lines.length && note(`These are the last ${count(lines.length)} of ${plural(matches, 'line')}.`),
  ];
}
