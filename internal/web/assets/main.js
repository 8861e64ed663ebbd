// Shows the view that the address names. A view is a function of a signal, which ends its
// polling, and of the name in the address. It returns its elements.

import { events, signedIn, signOut } from './api.js';
import { h } from './dom.js';
import { live } from './live.js';
import { cacheView, cachesView } from './views/caches.js';
import { nodesView } from './views/nodes.js';
import { partitionsView } from './views/partitions.js';
import { runView } from './views/run.js';
import { runsView } from './views/runs.js';
import { scheduleView, schedulesView } from './views/schedules.js';
import { signInView } from './views/signin.js';
import { sqlView } from './views/sql.js';
import { empty } from './widgets.js';

const views = new Map(Object.entries({
  nodes: { all: nodesView },
  partitions: { all: partitionsView },
  runs: { all: runsView, one: runView },
  caches: { all: cachesView, one: cacheView },
  schedules: { all: schedulesView, one: scheduleView },
  sql: { all: sqlView },
}));

const main = document.querySelector('main');
const nav = document.querySelector('nav');
const leave = document.querySelector('#sign-out');
const offline = document.querySelector('#offline');

let shown = new AbortController();
let retrying;

function address() {
  const [, section, name = ''] = location.hash.split('/');
  try {
    return { section: section || 'nodes', name: decodeURIComponent(name) };
  } catch {
    return {};
  }
}

function show() {
  shown.abort();
  shown = new AbortController();
  const { section, name } = address();
  const view = signedIn() ? views.get(section)?.[name ? 'one' : 'all'] ?? nowhere : signInView;
  nav.hidden = leave.hidden = !signedIn();
  for (const link of nav.children) {
    link.ariaCurrent = link.hash === `#/${section}` ? 'page' : null;
  }
  main.replaceChildren(...view(shown.signal, name));
  document.title = `${main.querySelector('h1').textContent} · Grid`;
  scrollTo(0, 0);
  (main.querySelector('[data-focus]') ?? main).focus({ preventScroll: true });
}

// Not every view polls, so the notice of a silent node keeps trying by itself.
function noteContact(answered) {
  offline.hidden = answered;
  if (answered) {
    retrying?.abort();
    retrying = undefined;
  } else if (!retrying) {
    retrying = new AbortController();
    live(retrying.signal, { every: 2000, load: get => get('nodes'), render: () => null });
  }
}

const nowhere = () => [h('h1', {}, 'Not found'), empty('There is no such page.')];

leave.addEventListener('click', () => signOut().then(() => location.reload())); // which forgets the console's text
events.addEventListener('session', show);
events.addEventListener('contact', ({ detail }) => noteContact(detail));
addEventListener('hashchange', show);
show();
