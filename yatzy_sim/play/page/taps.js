// A tap must not act on something that appeared while the finger was on its way.

const UNSEEN_MS = 500; // for this long after a change, a tap was meant for what was there before

let changedAt = -Infinity;
let press = null;
let lastKey = null;

/** Say that other things are now under the finger: a new screen, a new roll or the coach. */
export function noteChange() {
  changedAt = performance.now();
}

/** A mouse counts its own double clicks. Undo may be pressed again, however quickly. */
function dropIfUnseen(click) {
  if (!click.detail || !press) return; // it comes from the keyboard
  const key = click.target.dataset.key;
  const mayBeBlind = press.pointerType !== "mouse" || click.detail > 1;
  if (mayBeBlind && press.timeStamp < changedAt + UNSEEN_MS && !(key === "u" && lastKey === "u")) {
    click.preventDefault();
    click.stopPropagation();
  } else {
    lastKey = key;
  }
}

addEventListener("pointerdown", (event) => (press = event), { capture: true });
addEventListener("click", dropIfUnseen, { capture: true });
