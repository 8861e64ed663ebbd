// Makes sense of a timeline's spans. From here on, times are milliseconds since the run's submission.

import { count, duration, plural, sum } from '../format.js';

// A straggler takes this many times as long as its stage's median job, and a noticeable time.
const slowFactor = 3;
const slowTime = 100;

export const isDriver = span => span.slot < 0;

// Returns the spans, each with a key and a look: its ending, or else straggler, retry or copy.
export function interpret(run, trace) {
  const origin = Date.parse(run.submitted);
  const since = micros => Math.max(0, micros / 1000 - origin);
  const spans = (trace.spans ?? []).map(s => ({
    ...s, key: `${s.node} ${s.slot} ${s.stage} ${s.start} ${s.job}`, start: since(s.start), end: since(s.end), busy: s.busy / 1000,
  })).sort((a, b) => a.start - b.start);
  const length = spans.reduce((latest, s) => Math.max(latest, s.end), 1);
  const stages = Map.groupBy(spans.filter(s => !isDriver(s)), s => s.stage);
  for (const inStage of stages.values()) {
    const usual = median(inStage.filter(s => s.ending === 'done'));
    for (const s of inStage) s.slow = s.jobs === 1 && s.busy >= Math.max(slowFactor * usual, slowTime, length / 25) && s.busy / usual;
  }
  for (const s of spans) s.look = look(s);
  return { spans, length, stages: [...stages.keys()], adoptions: (trace.adoptions ?? []).map(a => ({ node: a.node, at: since(a.at) })) };
}

function median(spans) {
  let left = sum(spans, s => s.jobs) / 2;
  const middle = spans.toSorted((a, b) => a.busy / a.jobs - b.busy / b.jobs).find(s => (left -= s.jobs) <= 0);
  return middle ? Math.max(middle.busy / middle.jobs, 1e-6) : Infinity;
}

function look(span) {
  if (span.ending !== 'done' && span.ending !== 'running') return span.ending;
  if (span.copy) return 'copy';
  if (span.attempt > 1) return 'retry';
  return span.slow ? 'straggler' : span.ending;
}

export function subject(span) {
  if (isDriver(span)) return span.stage;
  return span.jobs === 1 ? `${span.stage} ${span.job}` : `${plural(span.jobs, span.stage)}, the first ${span.job}`;
}

export function remark(span) {
  const slow = span.slow && `${count(Math.round(span.slow))} times the median`;
  const ending = span.look !== span.ending && (span.ending === 'done' ? 'succeeded' : 'still running');
  return span.error ?? [ending, slow].filter(Boolean).join(', ');
}

export const describe = span => [
  `${subject(span)} on ${span.node}: ${span.look}`,
  span.attempt > 1 && `attempt ${span.attempt}`,
  `${duration(span.end - span.start)} from ${duration(span.start)}`,
  remark(span),
].filter(Boolean).join(' · ');
