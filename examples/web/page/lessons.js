// From files to labelled pictures, in the order in which `teach learn` takes them.

import { counted, reasonOf } from "./dom.js";
import { className, MOST_EXAMPLES } from "./edits.js";
import { decode } from "./pictures.js";

/** @typedef {import("./files.js").Found} Found */
/** @typedef {Found & {label: string}} Labelled */

/** A model weighs its measures by its first examples, so this many of each class come first. */
const FIRST = 8;
const BATCH_BYTES = 64 << 20;

/** Without hidden files, and by path. @param {Found[]} files */
function sorted(files) {
  const shown = files.filter(({ path }) => !path.some((part) => part.startsWith(".") || part === "__MACOSX"));
  if (shown.length > MOST_EXAMPLES) throw new Error(`This page holds up to ${MOST_EXAMPLES} examples.`);
  return shown.sort((one, other) => (one.path.join("\0") < other.path.join("\0") ? -1 : 1));
}

/** @param {Found[]} files @param {string} label @returns {Labelled[]} */
export const allAs = (files, label) => sorted(files).map((file) => ({ ...file, label }));

/**
 * The classes are one folder's sub-folders, or else the folders themselves.
 * @param {Found[]} all @param {Map<string, string>} skipped @returns {Labelled[]}
 */
export function byFolder(all, skipped) {
  const files = sorted(all);
  const depth = Number(
    files.every(({ path }) => path[0] === files[0].path[0]) && files.some(({ path }) => path.length > 2),
  );
  const counts = new Map();
  const labelled = files.flatMap((file) => {
    if (file.path.length <= depth + 1) {
      skipped.set(file.path.join("/"), "it is in no class's folder");
      return [];
    }
    const label = className(file.path[depth]);
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return { ...file, label, isLater: counts.get(label) > FIRST };
  });
  return labelled.sort((one, other) => Number(one.isLater) - Number(other.isLater));
}

/** Decodes as many at a time as memory allows. @param {Labelled[]} files @param {Map<string, string>} skipped */
export async function* batches(files, skipped) {
  /** @type {import("./edits.js").Lesson[]} */
  const batch = [];
  let bytes = 0;
  for (const { file, path, label } of files) {
    const name = path.join("/");
    const picture = await decode(file).catch((error) => void skipped.set(name, reasonOf(error)));
    if (!picture) continue;
    batch.push({ name, label, picture });
    bytes += picture.data.length;
    if (bytes > BATCH_BYTES) {
      bytes = 0;
      yield batch.splice(0);
    }
  }
  if (batch.length > 0) yield batch;
}

/** @param {Map<string, string>} skipped */
export function listed(skipped) {
  const first = [...skipped].slice(0, 3).map(([name, why]) => ` Skipped ${name}: ${why}.`);
  return first.join("") + (skipped.size > 3 ? ` Skipped ${counted(skipped.size - 3, "more file")}.` : "");
}
