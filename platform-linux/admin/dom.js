/** @param {string} selector @param {ParentNode} [within] @returns {any} */
export const find = (selector, within = document) => within.querySelector(selector);

/** Strings among `children` stay text. @param {string} tag @param {(Node | string)[]} children */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Our own words, with what is between backticks as code. @param {string} text */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));

/** Small values keep two digits, so that none looks like zero. @param {number} value */
export function format(value) {
  const digits = value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 };
  return Number.isFinite(value) ? value.toLocaleString("en", digits) : "–";
}
