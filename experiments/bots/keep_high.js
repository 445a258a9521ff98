// keep_high.py as a program: hold the high dice and take the most points.

function answer({ ask, dice, options }) {
  return ask === "hold"
    ? dice.filter((die) => die >= 5)
    : Object.keys(options).reduce((best, box) => (options[box] > options[best] ? box : best));
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (Array.isArray(message)) console.log(JSON.stringify(message.map(answer)));
  });
