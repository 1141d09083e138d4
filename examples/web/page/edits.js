// What the visitor has taught, and the changes to it. A change is a function, so that it can be
// made to what another tab has stored in the meantime.

import { reasonOf } from "./dom.js";
import { thumbnail } from "./pictures.js";
import * as recogniser from "./recogniser.js";

/**
 * @typedef {object} Taught
 * @property {recogniser.Bytes} file The model.
 * @property {string[]} names Its classes, and those that have no example yet.
 * @property {Record<string, string>} thumbnails By the key of an example that was taught here.
 */
/** @typedef {(taught: Taught) => Taught} Edit */
/** @typedef {{name: string, label: string, picture: ImageData}} Lesson */

export const MOST_EXAMPLES = 10_000;

/** A name as `teach` would store it. @param {string} typed */
export function className(typed) {
  const name = typed.normalize("NFC").trim();
  if (!name) throw new Error("Type a name for the class first.");
  if (name === "unknown")
    throw new Error("A class cannot be named “unknown”, which is the answer for what was never taught.");
  const bytes = new TextEncoder().encode(name);
  if (bytes.length > 255) throw new Error("That name is too long: it may have 255 bytes.");
  // Half of a surrogate pair would come back from the model as another character.
  return new TextDecoder().decode(bytes);
}

/** @param {recogniser.Bytes} file @returns {Taught} */
export const fromFile = (file) => tidied({ file, names: [], thumbnails: {} });

/** With a name for each class, and no thumbnail without an example. @param {Taught} taught @returns {Taught} */
function tidied({ file, names, thumbnails }) {
  const examples = recogniser.examples(file);
  if (examples.length > MOST_EXAMPLES) throw new Error(`This page holds up to ${MOST_EXAMPLES} examples.`);
  return {
    file,
    names: [...new Set([...names, ...examples.map(({ label }) => label)])].filter(Boolean),
    thumbnails: Object.fromEntries(
      examples.filter(({ key }) => thumbnails[key]).map(({ key }) => [key, thumbnails[key]]),
    ),
  };
}

/** A program may have stored another spelling of a name. @param {Taught} taught @param {string} name */
export const spelt = (taught, name) => taught.names.find((stored) => stored.normalize("NFC") === name) ?? name;

/** @param {string} name @returns {Edit} */
export const addClass = (name) => (taught) => tidied({ ...taught, names: [...taught.names, spelt(taught, name)] });

/** @param {Lesson[]} lessons @param {Map<string, string>} skipped Takes the name of each that fails, and why. @returns {Edit} */
export const learn = (lessons, skipped) => (taught) => {
  const thumbnails = { ...taught.thumbnails };
  const file = recogniser.changed(taught.file, lessons.length, (model) => {
    const learnt = lessons.filter(({ name, label, picture }) => {
      try {
        return model.learn(picture, spelt(taught, label));
      } catch (error) {
        skipped.set(name, reasonOf(error));
        return false;
      }
    });
    const all = model.examples();
    for (const [index, { key }] of all.slice(all.length - learnt.length).entries()) {
      thumbnails[key] = thumbnail(learnt[index].picture);
    }
  });
  return tidied({ ...taught, file, thumbnails });
};

/** @param {string} label @returns {Edit} */
export const forgetClass = (label) => (taught) => {
  const file = recogniser.changed(taught.file, 0, (model) => model.forget(label));
  return tidied({ ...taught, file, names: taught.names.filter((name) => name !== label) });
};

/** @param {recogniser.Example} example @returns {Edit} */
export const forgetExample = (example) => (taught) => {
  const file = recogniser.changed(taught.file, 0, (model) => {
    const index = model.examples().findLastIndex(({ label, key }) => label === example.label && key === example.key);
    if (index >= 0) model.forgetExample(index);
  });
  return tidied({ ...taught, file });
};

/** Refuses if there is anything else than what the visitor saw. @param {Taught} seen @param {Taught} next @returns {Edit} */
export const replace = (seen, next) => (taught) => {
  if (taught !== seen) throw new Error("The model has changed in the meantime, so it was left as it is.");
  return next;
};
