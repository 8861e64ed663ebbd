import { request } from '../api.js';
import { h, patch } from '../dom.js';
import { duration, plural } from '../format.js';
import { empty, muted, note, problem, table } from '../widgets.js';

// The console is made once, so that its text, its results and a running statement outlast a look
// at another view. None of it is stored, since a statement may hold a password.
const editor = h('textarea', {
  id: 'statement', rows: 6, 'data-focus': true, spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', 'aria-label': 'SQL', placeholder: 'SHOW TABLES',
});
const run = h('button', { id: 'run', type: 'button', class: 'primary' }, 'Run');
const cancel = h('button', { id: 'cancel', type: 'button', disabled: true }, 'Cancel');
const results = h('div', { id: 'results' });
let running;

export const sqlView = () => [
  h('h1', {}, 'SQL'),
  editor,
  h('div', { class: 'actions' }, run, cancel, muted('Ctrl+Enter runs, Esc cancels. A result shows up to 1,000 rows. Statements can change data.')),
  results,
];

export function openConsole(text) {
  editor.value = text;
  location.hash = '#/sql';
}

async function execute() {
  if (running) return;
  running = new AbortController();
  [run.ariaDisabled, cancel.disabled] = ['true', false];
  patch(results, empty('Running…'));
  try {
    const all = await request('POST', 'sql', { body: { text: editor.value }, signal: running.signal });
    patch(results, all.length > 0 ? all.map(result => outcome(result, all.length > 1)) : empty('There is no statement to run.'));
  } catch (error) {
    const doubt = ' A statement that writes may have been applied, wholly or in part.';
    patch(results, running.signal.aborted ? empty('Cancelled.', doubt) : problem(error.message, error.status === 0 && ['.', doubt]));
  }
  if (document.activeElement === cancel) editor.focus();
  [running, run.ariaDisabled, cancel.disabled] = [undefined, null, true];
}

run.addEventListener('click', execute);
cancel.addEventListener('click', () => running.abort());
editor.addEventListener('keydown', event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) execute();
  if (event.key === 'Escape') running?.abort();
});

function outcome({ line, columns, rows, more, changed, seconds, error }, ofSeveral) {
  const place = ofSeveral && `Statement at line ${line}: `;
  if (error) return h('div', { role: 'alert' }, problem(place && h('strong', {}, place), h('pre', {}, error)));
  const summary = [
    columns.length > 0 && (more ? `only the first ${plural(rows.length, 'row')}` : plural(rows?.length ?? 0, 'row')),
    changed !== undefined && `${plural(changed, 'row')} changed`,
  ].filter(Boolean).join(', ') || 'done';
  return h('div', { class: 'result' },
    h('div', { role: 'status' }, note(place, h('strong', {}, summary), ` in ${duration(1000 * seconds)}`, more && '. There are more; gridctl sql gives them all.')),
    columns.length > 0 && table(columns.map((c, i) => [[c.name, muted(c.type)], row => cell(row[i]), c.numeric ? 'mono number' : 'mono value']), rows ?? []));
}

const cell = text => text ?? h('span', { class: 'null' }, 'NULL');
