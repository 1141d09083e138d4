// Pictures as pixels, from files and canvases, and back.

/** Far more than a recogniser looks at, and within the library's limit for 32-bit addresses. */
const LONGEST_SIDE = 2048;
const THUMBNAIL_SIDE = 96;

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));

/** @param {CanvasRenderingContext2D} context */
export const pixelsOf = (context) => context.getImageData(0, 0, context.canvas.width, context.canvas.height);

/** @param {number} width @param {number} height */
export const blank = (width, height) => contextOf(Object.assign(document.createElement("canvas"), { width, height }));

/** @param {ImageBitmap | HTMLCanvasElement} source @param {number} longestSide */
function shrunk(source, longestSide) {
  const scale = Math.min(1, longestSide / Math.max(source.width, source.height));
  const context = blank(Math.ceil(source.width * scale), Math.ceil(source.height * scale));
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, context.canvas.width, context.canvas.height);
  return context;
}

/** Upright as its camera says, and with the file's own levels, as `teach` reads it. @param {Blob} file */
export async function decode(file) {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {
    throw new Error("it is damaged, or no picture that this browser can read; save it as PNG or JPEG");
  });
  const picture = pixelsOf(shrunk(bitmap, LONGEST_SIDE));
  bitmap.close();
  return picture;
}

/** A data URL. @param {ImageData} picture */
export function thumbnail(picture) {
  const whole = blank(picture.width, picture.height);
  whole.putImageData(picture, 0, 0);
  return shrunk(whole.canvas, THUMBNAIL_SIDE).canvas.toDataURL("image/webp");
}

/** A thumbnail of a square of grey pixels. @param {Uint8Array} levels */
export function greyThumbnail(levels) {
  const rgba = Uint8ClampedArray.from({ length: 4 * levels.length }, (_, at) => (at % 4 === 3 ? 255 : levels[at >> 2]));
  return thumbnail(new ImageData(rgba, Math.sqrt(levels.length)));
}
