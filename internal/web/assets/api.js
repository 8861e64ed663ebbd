// Talks to the node. The browser keeps the key of a session, for this origin alone, and never the token.

const stored = 'grid.session';

// Tells of 'session', when one begins or ends, and of 'contact', with whether the node has answered.
export const events = new EventTarget();

export class Failure extends Error {
  // A status of zero means that there was no answer.
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

let skew = 0;

// Returns the node's time, in milliseconds.
export const now = () => Date.now() + skew;

export const signedIn = () => localStorage.getItem(stored) !== null;

export async function signIn(token) {
  const { key } = await request('POST', 'session', { body: { token } });
  localStorage.setItem(stored, key);
  events.dispatchEvent(new Event('session'));
}

export async function signOut() {
  const told = request('DELETE', 'session', { signal: AbortSignal.timeout(2000) });
  localStorage.removeItem(stored);
  await told.catch(() => {}); // the session then ends by itself
}

addEventListener('storage', ({ key }) => key === stored && events.dispatchEvent(new Event('session')));

export async function request(method, path, { body, signal } = {}) {
  const key = localStorage.getItem(stored);
  const headers = { 'Content-Type': 'application/json', ...(key && { Authorization: `Bearer ${key}` }) };
  let response, text;
  try {
    response = await fetch(`api/${path}`, { method, headers, signal, body: body && JSON.stringify(body) });
    text = await response.text();
  } catch (error) {
    if (error.name === 'AbortError') throw error;
  }
  const time = response?.headers.get('Grid-Time');
  const answered = text !== undefined && (time !== null || response.status < 500); // a proxy may answer in its place
  events.dispatchEvent(new CustomEvent('contact', { detail: answered }));
  if (!answered) throw new Failure('the node does not answer', 0);
  if (time === null) throw new Failure(text || response.statusText, response.status);

  skew = time - Date.now();
  if (response.status === 401 && key !== null && key === localStorage.getItem(stored)) {
    localStorage.removeItem(stored);
    events.dispatchEvent(new Event('session'));
  }
  const answer = JSON.parse(text);
  if (!response.ok) throw new Failure(answer.error, response.status);
  return answer;
}
