// Files that the visitor picks, drops or downloads.

/** @typedef {{file: File, path: string[]}} Found The path starts with the folder that was given, if any. */

/** @param {Iterable<File>} files @returns {Found[]} */
export const found = (files) =>
  Array.from(files, (file) => ({ file, path: (file.webkitRelativePath || file.name).split("/") }));

/** @param {{accept?: string, multiple?: boolean, webkitdirectory?: boolean}} options @returns {Promise<Found[]>} Empty if the visitor cancels. */
export function pick(options) {
  const input = Object.assign(document.createElement("input"), { type: "file" }, options);
  input.click();
  return new Promise((resolve) => {
    input.onchange = () => resolve(found(input.files ?? []));
    input.oncancel = () => resolve([]);
  });
}

/** With everything in its folders. @param {DataTransfer} transfer */
export async function dropped(transfer) {
  const entries = Array.from(transfer.items, (item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  if (!entries.some((entry) => entry.isDirectory)) return found(transfer.files);
  return (await Promise.all(entries.map(walk))).flat();
}

/** @param {FileSystemEntry} entry @returns {Promise<Found[]>} */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ file, path: entry.fullPath.split("/").slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const children = [];
  // A reader gives a hundred entries at a time.
  while (children.length < children.push(...(await new Promise((...settle) => reader.readEntries(...settle)))));
  return (await Promise.all(children.map(walk))).flat();
}

/** @param {Uint8Array<ArrayBuffer>} bytes @param {string} name */
export function download(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
