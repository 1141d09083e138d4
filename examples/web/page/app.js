// What the visitor can do. There is one model for symbols and one for photographs.

import { confirmReplacing, counted, element, find, reasonOf, say, write } from "./dom.js";
import * as edits from "./edits.js";
import { download } from "./files.js";
import { allAs, batches, byFolder, listed } from "./lessons.js";
import { decode } from "./pictures.js";
import * as recogniser from "./recogniser.js";
import { Stage } from "./stage.js";
import { Store } from "./store.js";
import { renderAnswer, renderClasses, titleOf } from "./view.js";

/** @typedef {import("./files.js").Found} Found */
/** @typedef {recogniser.Kind} Kind */

const MOST_MODEL_BYTES = 64 << 20;
/** The most pictures that choose a preset. */
const SAMPLED = 40;

/** @param {Kind} kind */
const nothing = (kind) => edits.fromFile(recogniser.emptyFile(kind));

export class App {
  /** @type {Kind} */
  kind = "symbols";
  stores = {
    symbols: new Store("symbols", nothing("symbols"), () => this.#render()),
    photographs: new Store("photographs", nothing("photographs"), () => this.#render()),
  };
  #exampleCount = 0;
  #frame = 0;
  stage = new Stage(() => this.#answerSoon());

  get store() {
    return this.stores[this.kind];
  }

  /** @param {Kind} kind */
  choose(kind) {
    this.kind = kind;
    find(`#kinds [value=${kind}]`, HTMLInputElement).checked = true;
    history.replaceState(null, "", `#${kind}`);
    this.stage.canDraw = kind === "symbols";
    this.stage.pad.clear();
    this.#render();
  }

  /** @param {string} typed */
  async addClass(typed) {
    const name = edits.className(typed);
    if (this.store.taught.names.includes(edits.spelt(this.store.taught, name))) {
      throw new Error(`There is already a class “${name}”.`);
    }
    await this.store.change(edits.addClass(name));
  }

  /** Teaches what is on the stage. @param {string} label */
  async teach(label) {
    const [picture, skipped] = [this.stage.picture(), new Map()];
    if (!picture)
      throw new Error(
        `${this.stage.canDraw ? "Draw something, start" : "Start"} the camera or choose a picture first.`,
      );
    await this.store.change(edits.learn([{ name: "it", label, picture }], skipped));
    if (skipped.size > 0) throw new Error(`Nothing was taught: ${skipped.get("it")}.`);
    this.stage.pad.clear();
  }

  /** @param {Found[]} found @param {string} [label] Without one, their folders name the classes. */
  async teachFiles(found, label) {
    if (found.length === 0) return;
    const skipped = new Map();
    const files = label === undefined ? byFolder(found, skipped) : allAs(found, label);
    const unlabelled = skipped.size;
    let [store, advice] = [this.store, ""];
    let done = 0;
    say(`Reading ${counted(files.length, "file")}…`);
    for await (const batch of batches(files, skipped)) {
      if (done === 0) {
        const step = Math.ceil(batch.length / SAMPLED);
        const suits = recogniser.kindThatSuits(batch.filter((_, at) => at % step === 0).map(({ picture }) => picture));
        if (suits !== store.key && label === undefined && this.#exampleCount === 0 && !this.#holds(suits)) {
          this.choose(suits);
          store = this.store;
        } else if (suits !== store.key && batch.length >= 3) {
          advice = ` They look like ${suits}, and would do better in that model.`;
        }
      }
      await store.change(edits.learn(batch, skipped));
      done += batch.length;
      say(`Learning: ${done} of ${files.length}…`);
    }
    const learnt = files.length - (skipped.size - unlabelled);
    say(`Taught ${counted(learnt, "picture")} as ${store.key}.${advice}${listed(skipped)}`);
  }

  /** Folders are taught, a model is loaded, and a picture is shown. @param {Found[]} files */
  async take(files) {
    if (files.length === 0) return;
    if (files.some(({ path }) => path.length > 1)) return this.teachFiles(files);
    const [{ file }] = files;
    if (/\.ventral(\.bak)?$/i.test(file.name)) return this.load(file);
    const picture = await decode(file).catch((error) => {
      throw new Error(`Cannot show ${file.name}: ${reasonOf(error)}.`);
    });
    this.stage.show(picture);
    if (files.length > 1) say(`This is the first of ${files.length}. To teach them all, drop them on a class.`);
  }

  /** @param {string} label */
  removeClass(label) {
    return this.#destroy(this.store, edits.forgetClass(label), `Removed “${titleOf(label)}”.`);
  }

  /** @param {recogniser.Example} example */
  removeExample(example) {
    return this.#destroy(
      this.store,
      edits.forgetExample(example),
      `Removed an example of “${titleOf(example.label)}”.`,
    );
  }

  reset() {
    return this.#replace(this.kind, nothing(this.kind), "an empty one");
  }

  /** @param {File} file */
  async load(file) {
    /** @param {number} bytes */
    const read = async (bytes) => new Uint8Array(await file.slice(0, bytes).arrayBuffer());
    const open = async () => {
      const { kind, bytes } = recogniser.header(await read(1024));
      if (Math.min(bytes, file.size) > MOST_MODEL_BYTES) throw new Error("this page opens models of up to 64 MB");
      return { kind, taught: edits.fromFile(await read(bytes)) };
    };
    const { kind, taught } = await open().catch((error) => {
      throw new Error(`Cannot load ${file.name}: ${reasonOf(error).replace(/\.$/, "")}. Nothing was changed.`);
    });
    await this.#replace(kind, taught, file.name);
  }

  download() {
    download(this.store.taught.file, `${this.kind}.ventral`);
  }

  /** Whether a model has anything to lose. @param {Kind} kind */
  #holds(kind) {
    const { file, names } = this.stores[kind].taught;
    return names.length > 0 || file.length > recogniser.emptyFile(kind).length;
  }

  /** @param {Kind} kind @param {edits.Taught} taught @param {string} name */
  async #replace(kind, taught, name) {
    this.choose(kind);
    const [store, seen] = [this.store, this.store.taught];
    const held = `${counted(seen.names.length, "class", "classes")} and ${counted(this.#exampleCount, "example")}`;
    if (this.#holds(kind) && !(await confirmReplacing(`Your model of ${kind} has ${held}. Replace it with ${name}?`)))
      return;
    await this.#destroy(store, edits.replace(seen, taught), `The model of ${kind} is now ${name}.`);
  }

  /** Makes an edit that loses something, and offers to undo it. @param {Store} store @param {edits.Edit} edit @param {string} message */
  async #destroy(store, edit, message) {
    let [before, after] = [store.taught, store.taught];
    await store.change((taught) => {
      [before, after] = [taught, edit(taught)];
      return after;
    });
    say(message, () => store.change(edits.replace(after, before)));
  }

  #render() {
    const { taught } = this.store;
    const trouble = this.store.trouble || Object.values(this.stores).find((store) => store.trouble)?.trouble;
    let warning = trouble
      ? `${trouble} What you teach now is lost when this page closes, unless you download the model.`
      : "";
    /** @type {ReturnType<typeof recogniser.examples>} */
    let examples = [];
    try {
      examples = recogniser.examples(taught.file);
    } catch (error) {
      warning = `The stored model does not open: ${reasonOf(error)}. Download it to keep it, or start over.`;
    }
    write(element("#warning"), warning);
    element("#warning").hidden = !warning;
    this.#exampleCount = examples.length;
    renderClasses(taught, examples);
    for (const button of ["#download", "#reset"]) find(button, HTMLButtonElement).disabled = !this.#holds(this.kind);
    this.#answerSoon();
  }

  #answerSoon() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.stage.render();
      if (this.#exampleCount === 0) return renderAnswer(undefined, "Nothing is taught yet.");
      const picture = this.stage.picture();
      if (!picture) return renderAnswer(undefined, "Show it something.");
      renderAnswer(recogniser.classify(this.store.taught.file, picture), "It sees nothing there.");
    });
  }
}
