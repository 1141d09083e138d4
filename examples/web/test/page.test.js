import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { finish, path, SHAPES, scratch, Tab, teach, visit } from "./browser.js";

after(finish);

const meter = (relative) => path(`../data/meter/${relative}`);
const fixture = (name) => path(`../../tests/fixtures/${name}.ventral`);

function written(name, bytes) {
  writeFileSync(join(scratch, name), bytes);
  return join(scratch, name);
}

/** The page must give `teach`'s label and confidence, and reject what it rejects. */
async function agrees(tab, model, pictures) {
  const [best, believed] = [[], ["--reject"]].map((flags) =>
    teach("classify", "--model", model, ...flags, ...pictures)
      .trim()
      .split("\n")
      .map((line) => line.split("\t")),
  );
  assert.equal(best.length, pictures.length);
  for (const [index, [picture, label, confidence]] of best.entries()) {
    const answer = believed[index][1];
    await tab.drop("#stage", [picture]);
    await tab.sees("#reason", answer === "unknown" ? `Best: ${label}, ${confidence}.` : `Confidence ${confidence}`);
    assert.equal(await tab.text("#label"), answer);
  }
}

test("the page is under 300 KB in all", () => {
  const bytes = readdirSync(path("page")).reduce((sum, name) => sum + statSync(path(`page/${name}`)).size, 0);
  assert.ok(bytes < 300_000, `it has ${bytes} bytes`);
});

test("drawn symbols are learnt, kept, removed and given to teach", async (t) => {
  const tab = await visit(t);
  await tab.screenshot("empty");
  const markup = `<img src=x> & "é"`;
  await tab.name("box", "peak", markup);
  for (const [name, why] of [
    ["box ", "already"],
    ["unknown", "cannot be named"],
    [" ", "Type a name"],
    ["é".repeat(128), "too long"],
  ]) {
    await tab.page.fill("#name", name);
    await tab.press("Add class");
    await tab.sees("#message", why);
  }
  await tab.page.fill("#name", "");
  await tab.press("Teach box");
  await tab.sees("#message", "Draw something");
  for (const scale of [1, 0.7]) {
    for (const shape of ["box", "peak", "zigzag"]) await tab.teach(shape, shape === "zigzag" ? markup : shape, scale);
  }

  await tab.reload();
  await tab.sees("#summary", "3 classes, 6 examples");
  await tab.draw("zigzag", 0.85);
  await tab.sees("#label", markup);
  await tab.sees("#nearest", markup);
  await tab.screenshot("symbols");
  const drawn = async (name) => {
    const url = await tab.page.$eval("#pad", (pad) => pad.toDataURL());
    await tab.press("Clear");
    return written(name, Buffer.from(url.split(",")[1], "base64"));
  };
  const zigzag = await drawn("zigzag.png");
  await tab.draw("star");
  await tab.sees("#label", "unknown");
  await agrees(tab, await tab.download(), [zigzag, await drawn("star.png")]);

  const second = await tab.button("Remove example 2 of box").getAttribute("value");
  await tab.press("Remove example 1 of box");
  await tab.sees("#summary", "3 classes, 5 examples");
  assert.equal(await tab.button("Remove example 1 of box").getAttribute("value"), second);
  await tab.press("Remove peak");
  await tab.sees("#summary", "2 classes, 3 examples");
  await tab.press("Undo");
  await tab.sees("#summary", "3 classes, 5 examples");
  await tab.press("Teach None of these");
  await tab.sees("#reason", "most like none of these");
});

test("a dropped folder of photographs gives teach's answers, and files that are wrong lose nothing", async (t) => {
  const tab = await visit(t);
  await tab.drop("#stage", [meter("examples")]);
  await tab.sees("#message", "Taught 50 pictures as photographs.");
  const [downloaded, learnt] = [await tab.download(), join(scratch, "meter.ventral")];
  const pictures = [0, 3, 7, 8].map((digit) => meter(`tests/${digit}/05.png`));
  await agrees(tab, downloaded, pictures);
  await tab.screenshot("photographs");
  teach("learn", meter("examples"), "--model", learnt);
  await agrees(tab, learnt, pictures.slice(0, 2));

  const large = await tab.page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 3000, height: 2000 });
    Object.assign(canvas.getContext("2d"), { fillStyle: "red" }).fillRect(1000, 500, 600, 1000);
    return canvas.toDataURL("image/jpeg");
  });
  await tab.press("Clear");
  await tab.sees("#reason", "Show it something");
  await tab.drop("#stage", [written("large.jpg", Buffer.from(large.split(",")[1], "base64"))]);
  await tab.sees("#nearest", "Nearest");

  const notes = written("notes.png", "not a picture");
  await tab.pick("Picture…", notes);
  await tab.sees("#message", /Cannot show notes.png: .* save it as PNG/);
  await tab.drop(".class >> nth=0", [notes, pictures[0]]);
  await tab.sees("#message", /Taught 1 picture .* Skipped notes.png/);
  const whole = readFileSync(learnt);
  for (const [file, why] of [
    [notes, "not a ventral model"],
    [written("empty.ventral", ""), "not a ventral model"],
    [written("short.ventral", whole.subarray(0, -1)), "cut short"],
    [written("flipped.ventral", whole.with(999, whole[999] ^ 1)), "damaged"],
    [fixture("tiny-v1"), "its preset is tiny"],
  ]) {
    await tab.pick("Load a model…", file);
    await tab.sees("#message", new RegExp(`${why}.* Nothing was changed`));
  }
  await tab.pick("Load a model…", learnt);
  await tab.sees("#question", "10 classes and 51 examples");
  await tab.press("Cancel");
  await tab.reload();
  await tab.sees("#summary", "51 examples");

  await tab.drop("#stage", [learnt]);
  assert.match(teach("info", "--model", await tab.download("Download mine first")), /\| 0 +\| 6 /);
  await tab.screenshot("replace");
  await tab.press("Replace");
  await tab.sees("#summary", "50 examples");
  assert.deepEqual(readFileSync(await tab.download()), whole);
  await agrees(tab, learnt, pictures.slice(2));
  await tab.screenshot("loaded");

  await tab.pick("Load a model…", fixture("standard-v1"));
  await tab.sees("#message", "The model of symbols is now standard-v1.ventral.");
  await agrees(tab, fixture("standard-v1"), [path("../data/sudoku/examples/4/00.png")]);
});

test("two tabs keep each other's examples, also past storage that is full", async (t) => {
  // Without the channel, each tab learns of the other only when it writes.
  const one = await visit(t, {}, () => {
    BroadcastChannel.prototype.postMessage = () => {};
  });
  const other = await Tab.open(one.context);
  await one.name("box");
  await other.name("peak");
  await one.draw("box");
  await other.draw("peak");
  await Promise.all([
    one.button("Teach box").dispatchEvent("click"),
    other.button("Teach peak").dispatchEvent("click"),
  ]);
  await one.button("Remove example 1 of box").waitFor();
  await other.button("Remove example 1 of peak").waitFor();

  await one.page.evaluate(() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (...args) {
      if (window.isFull) throw new DOMException("", "QuotaExceededError");
      return put.apply(this, args);
    };
    window.isFull = true;
  });
  await one.teach("box", "box", 0.7);
  await one.sees("#warning", "storage is full");
  await one.sees("#summary", "3 examples");
  await other.teach("peak", "peak", 0.7);
  await one.page.evaluate("window.isFull = false");
  await one.teach("box", "box", 0.5);
  await one.page.waitForSelector("#warning", { state: "hidden" });
  await other.reload();
  await other.sees("#summary", "2 classes, 5 examples");

  await other.page.bringToFront();
  await other.press("Start over");
  await one.teach("peak", "peak", 0.5);
  await other.page.bringToFront();
  await other.press("Replace");
  await other.sees("#message", "changed in the meantime");
  await other.sees("#summary", "6 examples");
});

test("it works by keyboard alone, and says that storage and the camera are refused", async (t) => {
  const tab = await visit(t, {}, () => {
    indexedDB.open = () => {
      throw new DOMException("blocked", "SecurityError");
    };
  });
  const { keyboard } = tab.page;
  const tabTo = async (selector) => {
    for (let presses = 0; !(await tab.page.$eval(selector, (node) => node === document.activeElement)); presses++) {
      assert.ok(presses < 30, `Tab does not reach ${selector}`);
      await keyboard.press("Tab");
    }
  };
  const draw = async (moves) => {
    await tabTo("#pad");
    await keyboard.press("Space");
    for (const move of moves.split(" ")) await keyboard.press(`Arrow${move}`);
  };
  await tab.sees("#warning", /refuses to store .* download the model/);
  for (const [name, moves] of [
    ["ell", "Down Down Down Down Right Right Right"],
    ["hook", "Right Right Right Right Down Down Down"],
  ]) {
    await draw(moves);
    await tabTo("#name");
    await keyboard.type(`${name}\n`);
    await tab.button(`Teach ${name}`).waitFor();
    await tabTo(`[aria-label="Teach ${name}"]`);
    await keyboard.press("Enter");
    await tab.button(`Remove example 1 of ${name}`).waitFor();
  }
  await draw("Down Down Down Down Down Right Right Right Right");
  await tab.sees("#label", "ell");
  await tab.screenshot("keyboard");
  await tabTo("#camera");
  await keyboard.press("Enter");
  await tab.sees("#message", "The camera was refused. Allow it");
});

test("it works by touch at a phone's width, with the camera too", async (t) => {
  const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true, colorScheme: "dark" };
  const tab = await visit(t, { ...phone, permissions: ["camera"] });
  const session = await tab.context.newCDPSession(tab.page);
  const touch = async (shape, scale) => {
    for (const [index, point] of (await tab.onPad(SHAPES[shape], scale)).entries()) {
      await session.send("Input.dispatchTouchEvent", {
        type: index ? "touchMove" : "touchStart",
        touchPoints: [point],
      });
    }
    // A finger that leaves at speed is a fling, and the next tap would only stop that.
    await tab.page.waitForTimeout(150);
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
  const names = { box: "box", peak: `peak${"-of-a-long-name".repeat(9)}` };
  for (const [shape, name] of Object.entries(names)) {
    await tab.name(name);
    await touch(shape);
    await tab.button(`Teach ${name}`).tap();
    await tab.button(`Remove example 1 of ${name}`).waitFor();
  }
  await touch("peak", 0.8);
  await tab.sees("#label", names.peak);
  assert.equal(await tab.page.evaluate("document.documentElement.scrollWidth"), 360);
  await tab.screenshot("phone");

  await tab.page.getByLabel("Photographs").tap();
  await tab.name("clock");
  await tab.button("Camera").tap();
  await tab.page.waitForFunction(() => document.querySelector("video").currentTime > 0);
  await tab.button("Teach clock").tap();
  await tab.sees("#label", "clock");
  await tab.screenshot("camera");
  await tab.button("Camera").tap();
  await tab.sees("#reason", "Show it something");
  assert.equal(await tab.page.$eval("video", (video) => video.srcObject.active), false);
});
