// The WebAssembly module of src/lib.rs. It has one model open at a time.

/** @typedef {"symbols" | "photographs"} Kind */
/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {{label: string, key: string}} Example The counter-examples' label is empty. */
/** @typedef {{label: string, confidence: number}} Candidate */
/** @typedef {{isKnown: boolean, otherWins: boolean, bar: number, nearest: Example, candidates: Candidate[]}} Answer */

/** @type {Record<string, string>} */
const OTHER_PRESETS = {
  stnd: "standard-f32",
  tiny: "tiny",
  larg: "large",
  papr: "paper",
  sgnl: "signal",
  soun: "sound",
  text: "text",
};

/** @type {any[]} */
let replied = [];
/** @type {any} */
let wasm;
/** The file that the open model still equals. @type {Bytes | undefined} */
let openFile;

export async function start() {
  const reply = {
    /** @param {number} number */
    number: (number) => replied.push(number),
    /** @param {number} start @param {number} length */
    bytes: (start, length) => replied.push(new Uint8Array(wasm.memory.buffer, start >>> 0, length).slice()),
  };
  const response = await fetch("ventral.wasm.gzip");
  if (!response.ok) throw new Error("its module is missing; examples/web/run builds it");
  const unpacked = new Response(response.body?.pipeThrough(new DecompressionStream("gzip")));
  wasm = (await WebAssembly.instantiate(await unpacked.arrayBuffer(), { reply })).instance.exports;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** @param {Bytes} bytes */
const text = (bytes) => decoder.decode(bytes);

/** @param {string} name @param {string | Bytes | Uint8ClampedArray} input @param {number[]} numbers */
function call(name, input = "", ...numbers) {
  const bytes = typeof input === "string" ? new TextEncoder().encode(input) : input;
  const start = wasm.inbox(bytes.length) >>> 0;
  new Uint8Array(wasm.memory.buffer).set(bytes, start);
  replied = [];
  if (!wasm[name](...numbers)) throw new Error(text(replied.at(-1)));
  return replied;
}

/** @param {any[]} fields @param {number} size */
const rows = (fields, size) =>
  Array.from({ length: fields.length / size }, (_, row) => fields.slice(row * size, (row + 1) * size));

/** @param {Bytes} label @param {Bytes} fingerprint @returns {Example} */
const example = (label, fingerprint) => ({
  label: text(label),
  key: new BigUint64Array(fingerprint.buffer)[0].toString(36),
});

/** @param {ImageData} picture */
const show = (picture) => call("show", picture.data, picture.width, picture.height);

/** @param {Bytes} file */
function use(file) {
  if (file !== openFile) call("open", file, 0);
  openFile = file;
}

/** @param {Kind} kind @returns {Bytes} */
export const emptyFile = (kind) => call("empty", "", Number(kind === "photographs"))[0];

/** What a file is for, and its length. @param {Bytes} start @returns {{kind: Kind, bytes: number}} */
export function header(start) {
  const [tag, pixelBytes, bytes] = call("header", start);
  if (text(tag) === "stnd" && pixelBytes === 1) return { kind: "symbols", bytes: bytes >>> 0 };
  if (text(tag) === "phot") return { kind: "photographs", bytes: bytes >>> 0 };
  const preset = OTHER_PRESETS[text(tag)] ?? text(tag);
  throw new Error(`its preset is ${preset}, and this page opens only standard and photo`);
}

/** As `teach learn` chooses. @param {ImageData[]} pictures @returns {Kind} */
export function kindThatSuits(pictures) {
  const symbols = pictures.filter((picture) => show(picture) && call("shows_a_symbol")[0]);
  return 5 * symbols.length >= 3 * pictures.length ? "symbols" : "photographs";
}

/** Each example, with a square of grey pixels that shows it. @param {Bytes} file */
export function examples(file) {
  use(file);
  return listed();
}

/** @returns {(Example & {drawing: Bytes})[]} */
const listed = () =>
  rows(call("examples"), 3).map(([label, fingerprint, drawing]) => ({ ...example(label, fingerprint), drawing }));

/** Nothing, if the picture is blank or nothing is taught. @param {Bytes} file @param {ImageData} picture @returns {Answer | undefined} */
export function classify(file, picture) {
  use(file);
  show(picture);
  const [isKnown, otherWins, bar, label, fingerprint, ...ranked] = call("classify");
  if (ranked.length === 0) return undefined;
  return {
    isKnown: Boolean(isKnown),
    otherWins: Boolean(otherWins),
    bar: bar / 1000,
    nearest: example(label, fingerprint),
    candidates: rows(ranked, 2).map(([label, thousandths]) => ({ label: text(label), confidence: thousandths / 1000 })),
  };
}

const changes = {
  examples: listed,
  /** @param {ImageData} picture @param {string} label */
  learn: (picture, label) => show(picture) && call("learn", label),
  /** @param {string} label */
  forget: (label) => call("forget", label),
  /** @param {number} index */
  forgetExample: (index) => call("forget_example", "", index),
};

/**
 * The file after `change`, which may learn up to `more` examples.
 * @param {Bytes} file @param {number} more @param {(model: typeof changes) => void} change
 * @returns {Bytes}
 */
export function changed(file, more, change) {
  openFile = undefined;
  call("open", file, more);
  change(changes);
  const saved = call("save")[0];
  openFile = saved;
  return saved;
}
