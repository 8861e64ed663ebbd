import { signIn } from '../api.js';
import { h, patch } from '../dom.js';
import { code, note, problem } from '../widgets.js';

export function signInView() {
  const token = h('input', { id: 'token', type: 'password', autocomplete: 'off', required: true, 'data-focus': true });
  const notice = h('div', { role: 'alert' });
  const form = h('form', { class: 'card sign-in' },
    h('h1', {}, 'Sign in'),
    h('label', { for: 'token' }, 'The cluster’s token'),
    token,
    h('button', { class: 'primary' }, 'Sign in'),
    notice,
    note('It is the ', code('GRID_TOKEN'), ' that the node was started with. A node that was given none has made its own: run ',
      code('gridctl token show'), ' on its machine, with the same ', code('--home'), '.'),
    note('The browser does not keep it. A session ends after 12 hours, or when the node stops.'));
  form.addEventListener('submit', event => {
    event.preventDefault();
    signIn(token.value).catch(error => patch(notice, problem(error.message)));
    token.value = '';
  });
  return [form];
}
