/**
 * Strings become text nodes, so users' text is never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | false)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => typed(id, HTMLElement);

/**
 * Leaves an unchanged element alone, which keeps the reader's selection and spares screen readers a repeat.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<HTMLElement, string>} */
const drawnFrom = new WeakMap();

/**
 * Replaces the element's children, unless they were drawn from the same data.
 * @param {HTMLElement} element
 * @param {unknown} data
 * @param {() => Node[]} draw
 */
export function redraw(element, data, draw) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  element.replaceChildren(...draw());
}
