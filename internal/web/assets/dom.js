// Builds elements, in which a string is only ever text, and updates them in place.

// Returns an element. An attribute or child that is false, null or undefined is left out.
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) setAttribute(element, name, value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

const present = value => value !== false && value !== null && value !== undefined;

const nodes = children => children.flat(Infinity).filter(present)
  .map(child => child instanceof Node ? child : new Text(legible(String(child))));

// Spells out the characters that are invisible, or would reorder the text around them.
const legible = text => text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  c => `‹U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`);

function setAttribute(element, name, value) {
  if (name === 'style') {
    element.style.cssText = value; // the content policy forbids the attribute
  } else {
    element.setAttribute(name, value === true ? '' : value);
  }
}

// Gives an element the children, keeping the nodes that it has, and with them the focus, the
// selection and the scroll position. Nodes are matched by data-key, or else in order.
export function patch(parent, ...children) {
  reconcile(parent, nodes(children));
}

const identity = node => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function reconcile(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), identity);
  const matches = wanted.map(node => spare.get(identity(node))?.pop());
  for (const unused of spare.values()) unused.forEach(node => node.remove());
  let next = parent.firstChild;
  wanted.forEach((node, i) => {
    const kept = matches[i];
    if (kept && !kept.isEqualNode(node)) copy(node, kept);
    if (kept === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(kept ?? node, next);
    }
  });
}

function copy(from, to) {
  if (from instanceof Text) {
    to.data = from.data;
    return;
  }
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) !== value) setAttribute(to, name, value);
  }
  reconcile(to, [...from.childNodes]);
}
