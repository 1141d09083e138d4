// The classes and the answer, as the page shows them. Names are only ever set as text.

import { counted, element, find, write } from "./dom.js";
import { greyThumbnail } from "./pictures.js";

/** @typedef {import("./recogniser.js").Example} Example */

/** Of each class. The model may have many more. */
const MOST_SHOWN = 200;

/** @param {string} label */
export const titleOf = (label) => label || "None of these";

/** A class's list item, by label, and an example's pixels and thumbnail, by key. @type {Map<string, HTMLElement>} */
const cards = new Map();
/** @type {Map<string, Uint8Array>} */
let drawings = new Map();
/** @type {Record<string, string>} */
let thumbnails = {};

/** An example from a loaded model is drawn from its features. @param {Example} example */
function thumbnailOf({ key }) {
  thumbnails[key] ??= greyThumbnail(drawings.get(key) ?? Uint8Array.of(255));
  return thumbnails[key];
}

/** @param {string} label */
function newCard(label) {
  const card = element(
    ".class",
    /** @type {DocumentFragment} */ (find("#class", HTMLTemplateElement).content.cloneNode(true)),
  );
  const title = titleOf(label);
  card.dataset.label = label;
  card.classList.toggle("others", !label);
  Object.assign(element(".name", card), {
    textContent: title,
    title: label || "Counter-examples, such as the empty background",
  });
  element(".teach", card).ariaLabel = `Teach ${title}`;
  element(".files", card).ariaLabel = `Files for ${title}`;
  element(".remove", card).ariaLabel = `Remove ${title}`;
  return card;
}

/** @param {Example} example @param {number} index */
function exampleButton(example, index) {
  const button = Object.assign(document.createElement("button"), { value: example.key, title: "Remove this example" });
  button.ariaLabel = `Remove example ${index + 1} of ${titleOf(example.label)}`;
  button.append(Object.assign(new Image(), { alt: "", src: thumbnailOf(example) }));
  return button;
}

/** @param {import("./edits.js").Taught} taught @param {(Example & {drawing: Uint8Array})[]} examples */
export function renderClasses(taught, examples) {
  drawings = new Map(examples.map(({ key, drawing }) => [key, drawing]));
  thumbnails = { ...taught.thumbnails };
  const byLabel = Map.groupBy(examples, ({ label }) => label);
  const labels = examples.length > 0 ? [...taught.names, ""] : taught.names;
  for (const [label, card] of cards) {
    if (!labels.includes(label) && cards.delete(label)) card.remove();
  }
  // Cards stay in place, so that the focus does.
  const list = element("#classes");
  for (const [index, label] of labels.entries()) {
    const card = cards.get(label) ?? newCard(label);
    cards.set(label, card);
    if (list.children[index] !== card) list.insertBefore(card, list.children[index]);
    const own = byLabel.get(label) ?? [];
    const keys = own.map(({ key }) => key).join();
    if (card.dataset.keys !== keys) {
      const earlier = Math.max(0, own.length - MOST_SHOWN);
      const buttons = own.slice(earlier).map((example, index) => exampleButton(example, earlier + index));
      element(".examples", card).replaceChildren(earlier ? `${earlier} more` : "", ...buttons);
      card.dataset.keys = keys;
    }
  }
  element("#steps").hidden = examples.length > 0;
  const classes = counted(taught.names.length, "class", "classes");
  const size = `${Math.ceil(taught.file.length / 1024)} KB`;
  const summary = `${classes}, ${counted(examples.length, "example")}, ${size}. The download opens in teach and in firmware.`;
  element("#summary").textContent =
    examples.length > 0 ? summary : "A folder has one sub-folder of pictures for each class.";
}

/** @param {import("./recogniser.js").Answer | undefined} answer @param {string} [why] If there is none. */
export function renderAnswer(answer, why = "") {
  const best = answer?.candidates[0];
  const known = answer?.isKnown ? best : undefined;
  for (const [label, card] of cards) {
    const confidence = answer?.candidates.find((candidate) => candidate.label === label)?.confidence;
    card.classList.toggle("best", answer?.otherWins ? !label : label === known?.label);
    write(element(".confidence", card), confidence?.toFixed(2) ?? "");
    element(".meter", card).style.setProperty("--fill", `${100 * (confidence ?? 0)}%`);
  }
  write(element("#label"), known?.label ?? (answer ? "unknown" : "…"));
  element("#label").classList.toggle("known", known !== undefined);
  element("#nearest").hidden = !answer;
  if (!answer || !best) return write(element("#reason"), why);
  const confidence = best.confidence.toFixed(3);
  const doubt = answer.otherWins
    ? "It is most like none of these."
    : best.confidence < answer.bar
      ? `It needs ${answer.bar.toFixed(3)}.`
      : "No example is near.";
  write(element("#reason"), known ? `Confidence ${confidence}` : `Best: ${best.label}, ${confidence}. ${doubt}`);
  find("#nearest img", HTMLImageElement).src = thumbnailOf(answer.nearest);
  write(element("#nearest figcaption"), `Nearest: ${titleOf(answer.nearest.label)}`);
}
