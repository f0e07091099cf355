// usage: node save-bytecode.cjs FOLDER COMMAND...
// V8 compiles a function when it is first called, so this runs a command and saves what it needed.
// Saving every function would make the file half as large again, and slower to load.
const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const [folder] = process.argv.splice(2, 1);
const script = new Script(readFileSync(join(folder, "precompiled.js"), "latin1"));

process.on("exit", () => writeFileSync(join(folder, "precompiled.bin"), script.createCachedData()));
script.runInThisContext()(require);
