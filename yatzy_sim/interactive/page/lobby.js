// Before a game: choosing the card and the players, or going on with a game that is kept.

import { complain, make, show } from "./dom.js";
import { badge, playerName } from "./pieces.js";
import { ask } from "./requests.js";

let choice = null; // kept, so that the next game starts from the last one's players

export async function showLobby() {
  try {
    const lobby = await ask("/lobby");
    choice ??= {
      card: Object.keys(lobby.cards)[0],
      seats: lobby.seats.map((seat) => ({ ...seat, name: playerName(seat) })),
      own_dice: lobby.own_dice,
    };
    complain();
    if (!location.hash) draw(lobby);
  } catch (error) {
    complain(error.message, showLobby);
  }
}

function draw(lobby) {
  const title = make("h1", {}, make("img", { src: "/page/icon.svg", alt: "" }), "Yatzy");
  show(make("div.lobby", {}, title, newGame(lobby), lobby.games.length > 0 && keptGames(lobby)));
}

function newGame(lobby) {
  const changing = (change) => (event) => {
    change(event.target);
    draw(lobby);
  };
  const adding = (text, seat) => {
    const disabled = choice.seats.length >= lobby.max_players;
    const onclick = changing(() => choice.seats.push(seat));
    return make("button", { type: "button", "data-key": text, disabled, onclick }, `+ ${text}`);
  };
  const [bot] = Object.keys(lobby.bots);
  const cards = menu(lobby.cards, choice.card, {
    id: "card",
    "data-key": "card",
    onchange: changing((select) => (choice.card = select.value)),
  });
  const ownDice = make("input", {
    type: "checkbox",
    checked: choice.own_dice,
    onchange: (event) => (choice.own_dice = event.target.checked),
  });
  return make(
    "form.panel",
    { onsubmit: start },
    make("h2", {}, make("label", { for: "card" }, "Card")),
    cards,
    make("p.muted", {}, lobby.cards[choice.card]),
    make("h2", {}, "Players"),
    make(
      "ol.seats",
      {},
      choice.seats.map((_, place) => seatRow(lobby, place, changing)),
    ),
    make(
      "div.buttons",
      {},
      adding("Person", { name: `Player ${choice.seats.length + 1}`, bot: null }),
      adding("Bot", { name: bot, bot }),
    ),
    make("label.switch", {}, ownDice, "We roll our own dice"),
    make("button.primary", { "data-first": true }, "Start the game"),
  );
}

function seatRow(lobby, place, changing) {
  const seat = choice.seats[place];
  const naming = { "data-key": `seat ${place}`, "aria-label": `Player ${place + 1}` };
  const who = seat.bot
    ? menu(lobby.bots, seat.bot, {
        ...naming,
        onchange: changing((select) => (seat.name = seat.bot = select.value)),
      })
    : make("input", {
        ...naming,
        value: seat.name,
        required: true,
        maxlength: lobby.max_name,
        autocomplete: "off",
        oninput: (event) => (seat.name = event.target.value),
      });
  const remove = {
    type: "button",
    "aria-label": `Remove player ${place + 1}`,
    disabled: choice.seats.length === 1,
    onclick: changing(() => choice.seats.splice(place, 1)),
  };
  const summary = seat.bot && make("p.muted", {}, lobby.bots[seat.bot]);
  return make("li", {}, badge(place), who, make("button.quiet", remove, "✕"), summary);
}

function menu(items, chosen, attributes) {
  const option = (name) => make("option", { value: name, selected: name === chosen }, name);
  return make("select", attributes, Object.keys(items).map(option));
}

async function start(event) {
  event.preventDefault();
  const button = event.target.querySelector(".primary");
  button.disabled = true;
  button.textContent = "Setting the table…";
  try {
    location.hash = (await ask("/games", choice)).key;
  } catch (error) {
    complain(error.message);
    button.disabled = false;
    button.textContent = "Start the game";
  }
}

function keptGames(lobby) {
  const row = ({ key, card, names, round }) => {
    const players = names.map((name) => playerName({ name })).join(", ");
    const state = `${card} · ${round ? `round ${round}` : "finished"}`;
    const onclick = async () => {
      if (!confirm(`Delete the game of ${players}?`)) return;
      await ask(`/games/${key}`, undefined, "DELETE").then(showLobby, (error) =>
        complain(error.message),
      );
    };
    return make(
      "li",
      {},
      make("a", { href: `#${key}` }, make("strong", {}, players), make("span.muted", {}, state)),
      make("button.quiet", { "aria-label": `Delete the game of ${players}`, onclick }, "✕"),
    );
  };
  return make(
    "section.panel",
    {},
    make("h2", {}, "Your games"),
    make("ul.kept", {}, lobby.games.map(row)),
  );
}
