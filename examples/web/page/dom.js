// Finding the page's elements, and speaking to the visitor.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @param {string} selector @param {ParentNode} [within] */
export const element = (selector, within) => find(selector, HTMLElement, within);

/** Sets text only if it differs, so that a screen reader does not repeat it. @param {Element} node @param {string} text */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message || error.name : String(error));

/** Shows a message until the next, or hides it. @param {string} message @param {() => Promise<void>} [undo] */
export function say(message, undo) {
  element("#toast").hidden = !message;
  element("#message").textContent = message;
  element("#undo").hidden = !undo;
  element("#undo").onclick = undo ? () => act(undo) : null;
}

/** Does what the visitor asked for, and says why if it fails. @param {() => unknown} action */
export async function act(action) {
  say("");
  try {
    await action();
  } catch (error) {
    say(reasonOf(error));
  }
}

/** Whether the visitor agrees to lose a model. @param {string} question @returns {Promise<boolean>} */
export function confirmReplacing(question) {
  const dialog = find("#replace", HTMLDialogElement);
  element("#question").textContent = question;
  element("#cancel").onclick = () => dialog.close();
  element("#confirm").onclick = () => dialog.close("replace");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "replace");
  });
}
