// Keeps a part of the page up to date.

import { Failure, request } from './api.js';
import { h, patch } from './dom.js';
import { empty, problem } from './widgets.js';

const patience = 20_000; // longer than the node's own

// Returns an element that shows render(await load(get)), again and again until the signal ends or
// settled says so of the data. It asks nothing while the tab is hidden, and less of a slow cluster.
// Its refresh() starts over at once.
export function live(signal, { load, render, every = 1000, settled = () => false }) {
  const notice = h('div', { role: 'status' });
  const content = h('div', {}, empty('Loading…'));
  const element = h('div', { class: 'live', 'aria-busy': 'true' }, notice, content);
  let round, loaded;

  async function update(ended) {
    const get = path => request('GET', path, { signal: AbortSignal.any([ended, AbortSignal.timeout(patience)]) });
    try {
      const data = await load(get);
      ended.throwIfAborted();
      patch(notice);
      patch(content, render(data));
      loaded = true;
      content.classList.remove('stale');
      return settled(data);
    } catch (error) {
      if (ended.aborted) return true;
      if (!(error instanceof Failure)) throw error;
      patch(notice, error.status !== 0 && problem(error.message));
      content.classList.add('stale');
      if (!loaded) patch(content);
      return false;
    } finally {
      element.ariaBusy = null;
    }
  }

  element.refresh = async () => {
    round?.abort();
    round = new AbortController();
    const ended = AbortSignal.any([signal, round.signal]);
    while (!ended.aborted) {
      await visible();
      const began = performance.now();
      if (await update(ended)) return;
      await sleep(Math.max(every, Math.min(3 * (performance.now() - began), 5 * every)));
    }
  };
  element.refresh();
  return element;
}

const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

async function visible() {
  while (document.hidden) {
    await new Promise(resolve => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
}
