// Makes a Node.js process report each module that it loads. Node.js tells `process.send`, as it does for --watch.
const { appendFileSync } = require("fs");
const { fileURLToPath } = require("url");

const report = `${process.env.BACKBENCH_REPORTS}/node.${process.pid}`;

if (process.env.BACKBENCH_REPORTS && !process.send) {
  process.send = (message) => {
    for (const name of [message?.["watch:require"], message?.["watch:import"]].flat()) {
      if (name && !name.startsWith("node:")) {
        appendFileSync(report, `code ${name.startsWith("file:") ? fileURLToPath(name) : name}\0`);
      }
    }
  };
}
