// Starts the page, and ties its controls to what they do.

import { App } from "./app.js";
import { act, element, find, reasonOf, say } from "./dom.js";
import { dropped, found, pick } from "./files.js";
import * as recogniser from "./recogniser.js";

await recogniser.start().catch((error) => {
  const textContent = `The recogniser did not start (${reasonOf(error)}). It needs a browser with WebAssembly SIMD.`;
  Object.assign(element("#warning"), { hidden: false, textContent });
  throw error;
});
const app = new App();
const { camera } = app.stage;
const stores = Object.values(app.stores);
const pictures = { accept: "image/*" };

/** @param {Event} event @param {string} selector */
const closest = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

for (const [id, action] of Object.entries({
  camera: () => (camera.isOn ? camera.stop() : camera.start()),
  flip: () => camera.flip(),
  picture: async () => app.take(await pick(pictures)),
  clear: () => app.stage.clear(),
  folder: async () => app.teachFiles(await pick({ webkitdirectory: true })),
  load: async () => {
    for (const { file } of await pick({})) await app.load(file);
  },
  download: () => app.download(),
  keep: () => app.download(),
  reset: () => app.reset(),
  dismiss: () => say(""),
})) {
  element(`#${id}`).onclick = () => act(action);
}

element("#kinds").onchange = () =>
  act(() => app.choose(/** @type {recogniser.Kind} */ (find("#kinds :checked", HTMLInputElement).value)));

element("#add").onsubmit = (event) => {
  event.preventDefault();
  const input = find("#name", HTMLInputElement);
  const typed = input.value;
  input.value = "";
  act(() =>
    app.addClass(typed).catch((error) => {
      input.value ||= typed;
      throw error;
    }),
  );
};

element("#classes").onclick = (event) => {
  const [button, card] = [closest(event, "button"), closest(event, ".class")];
  const label = card?.getAttribute("data-label");
  if (!(button instanceof HTMLButtonElement) || !card || typeof label !== "string") return;
  act(async () => {
    if (button.matches(".teach")) return app.teach(label);
    if (button.matches(".files")) return app.teachFiles(await pick({ ...pictures, multiple: true }), label);
    await (button.matches(".remove") ? app.removeClass(label) : app.removeExample({ label, key: button.value }));
    if (!button.isConnected)
      (card.isConnected ? element(".teach", card) : element("#undo")).focus({ preventScroll: true });
  });
};

/** @param {Element | null} target */
function aimAt(target) {
  document.querySelector(".target")?.classList.remove("target");
  target?.classList.add("target");
}

document.ondragover = (event) => {
  event.preventDefault();
  aimAt(closest(event, ".class") ?? element("#stage"));
};
document.ondragleave = () => aimAt(null);
document.ondrop = (event) => {
  event.preventDefault();
  aimAt(null);
  const [label, transfer] = [closest(event, ".class")?.getAttribute("data-label"), event.dataTransfer];
  if (!transfer) return;
  act(async () => {
    const files = await dropped(transfer);
    if (files.length === 0) throw new Error("That held no file. Save the picture first, and drop the file.");
    await (typeof label === "string" ? app.teachFiles(files, label) : app.take(files));
  });
};
document.onpaste = ({ clipboardData }) => {
  if (clipboardData?.files.length) act(() => app.take(found(clipboardData.files)));
};
window.onbeforeunload = (event) => {
  if (stores.some((store) => store.hasUnsaved)) event.preventDefault();
};

await Promise.all(stores.map((store) => store.change()));
const holdsOnlyPhotographs =
  app.stores.photographs.taught.names.length > 0 && app.stores.symbols.taught.names.length === 0;
app.choose((location.hash ? location.hash === "#photographs" : holdsOnlyPhotographs) ? "photographs" : "symbols");
element("main").inert = false;
