// keep_high.js, but parsing only the fields that it uses, as a Python view computes only those.

const QUESTION = /"ask":"(\w+)"[^[]*(\[[^\]]*\])[^\]]*\],"options":(\{[^}]*\})/g;

function answer([, ask, dice, options]) {
  if (ask === "hold") return JSON.parse(dice).filter((die) => die >= 5);
  const points = JSON.parse(options);
  return Object.keys(points).reduce((best, box) => (points[box] > points[best] ? box : best));
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    if (line.startsWith("[")) console.log(JSON.stringify(Array.from(line.matchAll(QUESTION), answer)));
  });
