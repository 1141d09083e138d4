// What the recogniser is shown: the camera, else a picture from a file, else the drawing.

import { Camera } from "./camera.js";
import { element, find, write } from "./dom.js";
import { Pad } from "./pad.js";
import { contextOf } from "./pictures.js";

export class Stage {
  /** @type {ImageData | undefined} */
  #still;
  canDraw = true;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.pad = new Pad(onChange);
    this.camera = new Camera(onChange);
    this.clear();
  }

  picture() {
    return this.camera.isOn ? this.camera.picture() : (this.#still ?? this.pad.picture());
  }

  clear() {
    this.#still = undefined;
    this.camera.stop();
    this.pad.clear();
  }

  /** @param {ImageData} picture */
  show(picture) {
    this.clear();
    this.#still = picture;
    const canvas = Object.assign(find("#still", HTMLCanvasElement), { width: picture.width, height: picture.height });
    contextOf(canvas).putImageData(picture, 0, 0);
  }

  render() {
    const { isOn, canFlip, video } = this.camera;
    const isFree = !isOn && !this.#still;
    video.hidden = !isOn;
    this.pad.canvas.hidden = !isFree || !this.canDraw;
    element("#still").hidden = isOn || !this.#still;
    element("#flip").hidden = !isOn || !canFlip;
    element("#camera").ariaPressed = String(isOn);
    element("#prompt").hidden = !isFree || !this.pad.isBlank;
    write(element("#prompt"), this.canDraw ? "Draw here" : "Start the camera, or drop a picture here");
  }
}
