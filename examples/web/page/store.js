// Keeps what is taught in IndexedDB. A change reads, edits and writes in one transaction, so tabs take turns.

import { reasonOf } from "./dom.js";

/** @typedef {import("./edits.js").Taught} Taught */
/** @typedef {import("./edits.js").Edit} Edit */
/** @typedef {{revision: number, taught: Taught}} Stored */

/** @returns {Promise<IDBDatabase>} */
const connect = () =>
  new Promise((resolve, reject) => {
    const request = indexedDB.open("ventral", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("models");
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Stores what `update` returns, if anything. @param {string} key @param {(stored?: Stored) => Stored | undefined} update */
async function transact(key, update) {
  const database = await connect();
  await new Promise((resolve, reject) => {
    const transaction = database.transaction("models", "readwrite");
    const models = transaction.objectStore("models");
    const request = models.get(key);
    request.onsuccess = () => {
      try {
        const next = update(request.result);
        if (next) models.put(next, key);
      } catch (error) {
        reject(error);
      }
    };
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => database.close());
}

/** One model. */
export class Store {
  /** Why `taught` is not stored, if it is not. */
  trouble = "";
  /** What `taught` was made from, and the edits since, which storage has not taken. */
  #revision = 0;
  /** @type {Edit[]} */
  #unsaved = [];
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();

  /** @param {string} key @param {Taught} empty @param {() => void} onChange */
  constructor(key, empty, onChange) {
    this.key = key;
    this.taught = empty;
    this.onChange = onChange;
    this.tabs = new BroadcastChannel(`ventral-${key}`);
    this.tabs.onmessage = () => this.change();
  }

  get hasUnsaved() {
    return this.#unsaved.length > 0;
  }

  /**
   * Catches up with other tabs, and makes an edit if there is one.
   * @param {Edit} [edit]
   * @returns {Promise<void>} Rejected if the edit throws, and not if storage fails.
   */
  change(edit) {
    const done = this.#turn.then(() => this.#change(edit)).finally(this.onChange);
    this.#turn = done.catch(() => {});
    return done;
  }

  /** @param {Edit} [edit] */
  async #change(edit) {
    let refusal;
    const editOnce = () => {
      try {
        if (!edit) return;
        this.taught = edit(this.taught);
        this.#unsaved.push(edit);
      } catch (error) {
        refusal = error;
      } finally {
        edit = undefined;
      }
    };
    try {
      await transact(this.key, (stored) => {
        if (stored && stored.revision !== this.#revision) {
          this.taught = this.#unsaved.reduce((taught, edit) => edit(taught), stored.taught);
          this.#revision = stored.revision;
        }
        editOnce();
        return this.hasUnsaved ? { revision: this.#revision + 1, taught: this.taught } : undefined;
      });
      this.trouble = "";
      if (this.#unsaved.splice(0).length > 0) this.tabs.postMessage(++this.#revision);
    } catch (error) {
      editOnce();
      const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
      this.trouble = isFull
        ? "This browser's storage is full."
        : `This browser refuses to store the model (${reasonOf(error)}).`;
    }
    if (refusal) throw refusal;
  }
}
