// Runs one of the programs, built for wasm32-unknown-unknown, with the calls of src/board/wasm.rs.
import fs from "node:fs";

const bytes = (start, length) => Buffer.from(instance.exports.memory.buffer, start, length);
const fallible = (call) => (...args) => {
  try {
    return call(...args);
  } catch {
    return -1;
  }
};
const node = {
  open: fallible((start, length, create) => fs.openSync(bytes(start, length), create ? "w" : "r")),
  read: fallible((file, start, length) => fs.readSync(file, bytes(start, length))),
  write: fallible((file, start, length) => fs.writeSync(file, bytes(start, length))),
};
const { instance } = await WebAssembly.instantiate(fs.readFileSync(process.argv[2]), { node });
process.exitCode = instance.exports.main(0, 0);
