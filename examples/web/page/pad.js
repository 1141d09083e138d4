// Drawing with a pointer or with the keyboard.

import { element, find } from "./dom.js";
import { contextOf, pixelsOf } from "./pictures.js";

/** @type {Record<string, number[]>} */
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 20;

export class Pad {
  canvas = find("#pad", HTMLCanvasElement);
  #context = contextOf(this.canvas);
  #pen = [this.canvas.width / 2, this.canvas.height / 2];
  #isDown = false;
  isBlank = true;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    Object.assign(this.#context, {
      lineWidth: 14,
      lineCap: "round",
      lineJoin: "round",
      strokeStyle: "#222",
      fillStyle: "#fff",
    });
    this.canvas.onpointerdown = (event) => {
      if (!event.isPrimary || event.button !== 0) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.#move(this.#placeOf(event), false);
      this.#move(this.#pen, true);
    };
    this.canvas.onpointermove = (event) => {
      if (this.canvas.hasPointerCapture(event.pointerId) && event.isPrimary) this.#move(this.#placeOf(event), true);
    };
    this.canvas.onlostpointercapture = this.canvas.onblur = () => this.#move(this.#pen, false);
    this.canvas.onkeydown = (event) => this.#press(event);
  }

  picture() {
    return this.isBlank ? undefined : pixelsOf(this.#context);
  }

  clear() {
    this.#context.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.isBlank = true;
    this.#move([this.canvas.width / 2, this.canvas.height / 2], false);
  }

  /** @param {PointerEvent} event */
  #placeOf(event) {
    return [event.offsetX, event.offsetY].map((offset) => (offset * this.canvas.width) / this.canvas.clientWidth);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const move = MOVES[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (move)
      this.#move(
        this.#pen.map((at, axis) => at + STEP * move[axis]),
        this.#isDown,
      );
    else if (event.key === " ") this.#move(this.#pen, !this.#isDown);
    else if (event.key === "Escape") this.clear();
    else return;
    event.preventDefault();
  }

  /** Keeps off the border, which the recogniser takes for the background. @param {number[]} place @param {boolean} isDown */
  #move(place, isDown) {
    const [x, y] = place.map((at) => Math.min(Math.max(at, STEP), this.canvas.width - STEP));
    if (isDown) {
      this.#context.stroke(new Path2D(`M ${this.#pen.join(" ")} L ${x} ${y} h 0.01`));
      this.isBlank = false;
    }
    [this.#pen, this.#isDown] = [[x, y], isDown];
    const pen = element("#pen");
    pen.classList.toggle("down", isDown);
    pen.style.left = `${(100 * x) / this.canvas.width}%`;
    pen.style.top = `${(100 * y) / this.canvas.height}%`;
    this.onChange();
  }
}
