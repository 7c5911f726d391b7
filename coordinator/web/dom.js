// Views are plain values, and `render` makes the document match them. It keeps the nodes that stay, and with them
// focus, selection and scroll. A string only ever becomes a text node or an attribute's value, never markup.

/**
 * @typedef {Record<string, string | number | boolean | undefined>} Attributes
 * @typedef {{tag: string, attributes: Attributes, children: Content}} View
 * @typedef {View | string | false | undefined | ContentList} Content
 * @typedef {Content[]} ContentList
 */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, {key: string, attributes: Attributes}>} */
const rendered = new WeakMap();

/**
 * @param {string} tag
 * @param {Attributes} attributes `key` tells siblings apart, and `--name` sets a CSS variable
 * @param {ContentList} children
 * @returns {View}
 */
export function h(tag, attributes = {}, ...children) {
  return { tag, attributes, children };
}

/** @param {string} selector of an element of index.html */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function render(parent, content) {
  const focused = document.activeElement;
  patchChildren(parent, content);
  // A node loses the focus when it is moved among its siblings.
  if (focused !== document.activeElement && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/**
 * Without a key of its own, a view is known by its place, which blanks keep too.
 * @param {Content} content
 * @param {string} place
 * @param {Map<string, View | string>} views
 */
function byKey(content, place = "", views = new Map()) {
  if (Array.isArray(content)) {
    content.forEach((each, index) => byKey(each, `${place}.${index}`, views));
  } else if (typeof content === "object") {
    const key = `${content.tag} ${content.attributes.key ?? place}`;
    views.set(views.has(key) ? key + place : key, content);
  } else if (content) {
    views.set(place, content);
  }
  return views;
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
function patchChildren(parent, content) {
  const views = byKey(content);
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = rendered.get(node)?.key;
    if (key !== undefined && views.has(key)) kept.set(key, node);
    else node.remove();
  }

  let next = parent.firstChild;
  for (const [key, view] of views) {
    const node = kept.get(key) ?? create(parent, view);
    if (typeof view !== "string") patchElement(/** @type {HTMLElement} */ (node), view);
    else if (node.nodeValue !== view) node.nodeValue = view;
    rendered.set(node, { key, attributes: typeof view === "string" ? {} : view.attributes });
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Element} parent
 * @param {View | string} view
 */
function create(parent, view) {
  if (typeof view === "string") return document.createTextNode(view);
  return document.createElementNS(view.tag === "svg" ? SVG : parent.namespaceURI, view.tag);
}

/**
 * @param {HTMLElement} element
 * @param {View} view
 */
function patchElement(element, { attributes, children }) {
  const before = rendered.get(element)?.attributes ?? {};
  for (const name in { ...before, ...attributes }) {
    const value = attributes[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value ?? ""));
    else if (value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  patchChildren(element, children);
}
