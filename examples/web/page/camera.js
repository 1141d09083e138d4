// The square in the middle of a camera's picture.

import { find } from "./dom.js";
import { blank, pixelsOf } from "./pictures.js";

const SIDE = 192;

/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError: "The camera was refused. Allow it in this site's settings, beside the address, and try again.",
  NotFoundError: "No camera was found. Connect one, or use pictures.",
  NotReadableError: "The camera is busy. Close the program that uses it, and try again.",
};

export class Camera {
  video = find("#video", HTMLVideoElement);
  /** Whether there is more than one. */
  canFlip = false;
  #context = blank(SIDE, SIDE);
  #facingMode = "environment";
  /** @type {MediaStream | undefined} */
  #stream;
  #stops = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    const onFrame = () => {
      onChange();
      this.video.requestVideoFrameCallback(onFrame);
    };
    this.video.requestVideoFrameCallback(onFrame);
  }

  get isOn() {
    return this.#stream !== undefined;
  }

  async start() {
    if (!navigator.mediaDevices) throw new Error("The camera needs a page from https or localhost. Use pictures here.");
    this.stop();
    const stops = this.#stops;
    const stream = await navigator.mediaDevices
      .getUserMedia({ video: { facingMode: this.#facingMode } })
      .catch((error) => {
        throw new Error(ADVICE[error.name] ?? `The camera did not start (${error.message}). Use pictures instead.`);
      });
    const [track] = stream.getVideoTracks();
    // The visitor may have gone on to something else while the browser asked.
    if (stops !== this.#stops) return track.stop();
    track.onended = () => this.stop();
    this.video.srcObject = this.#stream = stream;
    this.video.classList.toggle("mirrored", track.getSettings().facingMode !== "environment");
    this.video.oncanplay = () => this.video.play().catch(() => {});
    const devices = await navigator.mediaDevices.enumerateDevices();
    this.canFlip = devices.filter(({ kind }) => kind === "videoinput").length > 1;
    this.onChange();
  }

  flip() {
    this.#facingMode = this.#facingMode === "user" ? "environment" : "user";
    return this.start();
  }

  stop() {
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.#stream = undefined;
    this.#stops += 1;
    this.onChange();
  }

  picture() {
    const { videoWidth: width, videoHeight: height, readyState } = this.video;
    if (readyState < HTMLMediaElement.HAVE_CURRENT_DATA) return undefined;
    const side = Math.min(width, height);
    this.#context.imageSmoothingQuality = "high";
    this.#context.drawImage(this.video, (width - side) / 2, (height - side) / 2, side, side, 0, 0, SIDE, SIDE);
    return pixelsOf(this.#context);
  }
}
