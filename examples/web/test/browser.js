// The server, the browser, and what a visitor does with the page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "ventral-web-"));
export const teach = (...args) =>
  execFileSync(process.env.TEACH ?? "teach", args, { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

const server = spawn(path("run"), ["0"]);
let log = "";
server.stderr.on("data", (text) => {
  log += text;
});
process.on("exit", () => server.kill());
const [started] = await Promise.race([once(server.stdout, "data"), once(server, "close")]);
export const address = `${started}`.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0] ?? assert.fail(log);

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream=fps=5"],
});

export async function finish() {
  await browser.close();
  server.kill();
  rmSync(scratch, { recursive: true });
}

/** A new visitor. The test fails on any error in a page, and on any request that is not for the page's own files. */
export async function visit(test, options = {}, before = undefined) {
  const context = await browser.newContext({ viewport: { width: 1180, height: 820 }, ...options });
  const faults = [];
  context.setDefaultTimeout(60_000);
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("request", (request) => {
    if (!request.url().startsWith(address) || request.method() !== "GET") faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  if (before) await context.addInitScript(before);
  return Tab.open(context);
}

export const SHAPES = {
  box: [
    [2, 2],
    [8, 2],
    [8, 8],
    [2, 8],
    [2, 2],
  ],
  peak: [
    [2, 8],
    [5, 2],
    [8, 8],
  ],
  zigzag: [
    [2, 2],
    [8, 2],
    [2, 8],
    [8, 8],
  ],
  star: [
    [5, 1],
    [7.5, 9],
    [1, 4],
    [9, 4],
    [2.5, 9],
    [5, 1],
  ],
};

export class Tab {
  static async open(context) {
    const tab = Object.assign(new Tab(), { context, page: await context.newPage() });
    await tab.page.goto(address);
    await tab.ready();
    return tab;
  }

  ready = () => this.page.waitForSelector("main:not([inert])");
  text = (selector) => this.page.textContent(selector);
  button = (name) => this.page.getByRole("button", { name, exact: true });
  press = (name) => this.button(name).click();

  /** Waits until an element's text matches. */
  async sees(selector, hasText) {
    await this.page
      .locator(`${selector}:visible`, { hasText })
      .waitFor()
      .catch(async () => {
        assert.fail(`${selector} says ${JSON.stringify(await this.text(selector))}, not ${hasText}`);
      });
  }

  async reload() {
    await this.page.reload();
    await this.ready();
  }

  async name(...names) {
    await this.page.bringToFront();
    for (const name of names) {
      await this.page.fill("#name", name);
      await this.page.keyboard.press("Enter");
      await this.button(`Teach ${name}`).waitFor();
    }
  }

  /** Points in tenths of the pad, as places on the screen. */
  async onPad(points, scale = 1) {
    await this.page.locator("#pad").scrollIntoViewIfNeeded();
    const { x, y, width } = await this.page.locator("#pad").boundingBox();
    return points.map(([across, down]) => ({
      x: x + (across * scale * width) / 10,
      y: y + (down * scale * width) / 10,
    }));
  }

  async draw(shape, scale) {
    await this.page.bringToFront();
    for (const [index, { x, y }] of (await this.onPad(SHAPES[shape], scale)).entries()) {
      await this.page.mouse.move(x, y);
      if (index === 0) await this.page.mouse.down();
    }
    await this.page.mouse.up();
  }

  async teach(shape, name = shape, scale = 1) {
    await this.draw(shape, scale);
    await this.page.waitForSelector("#prompt", { state: "hidden" });
    await this.press(`Teach ${name}`);
    await this.page.waitForSelector("#prompt");
  }

  async pick(button, files) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press(button)]);
    await chooser.setFiles(files);
  }

  /** As from a file manager. */
  async drop(selector, files) {
    await this.page.locator(selector).scrollIntoViewIfNeeded();
    const { x, y } = await this.page.locator(selector).boundingBox();
    const session = await this.context.newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      const data = { items: [], files, dragOperationsMask: 1 };
      await session.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 20, data });
    }
  }

  async download(button = "Download") {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(button)]);
    const file = join(mkdtempSync(join(scratch, "download-")), download.suggestedFilename());
    await download.saveAs(file);
    return file;
  }

  async screenshot(name) {
    if (!process.env.SCREENSHOTS) return;
    mkdirSync(process.env.SCREENSHOTS, { recursive: true });
    await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}
