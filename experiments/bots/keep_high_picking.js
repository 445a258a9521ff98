// keep_high.js, but parsing only the fields that it uses, as a Python view computes only those.

const QUESTION = /"ask":"(\w+)"[^[]*(\[[^\]]*\])[^\]]*\],"options":(\{[^}]*\})/g;

function answer([, ask, dice, options]) {
  if (ask === "hold") return JSON.parse(dice).filter((die) => die >= 5);
  const points = JSON.parse(options);
  return Object.keys(points).reduce((best, box) => (points[box] > points[best] ? box : best));
}

// The input is ASCII, so it needs no decoding, and reading it by hand is quicker than readline.
const fs = require("node:fs");
const buffer = Buffer.alloc(1 << 24);
for (let end = 0, count; (count = fs.readSync(0, buffer, end, buffer.length - end)); ) {
  end += count;
  if (buffer[end - 1] !== 10) continue;
  const answers = Array.from(buffer.toString("latin1", 0, end).matchAll(QUESTION), answer);
  if (answers.length) fs.writeSync(1, JSON.stringify(answers) + "\n");
  end = 0;
}
