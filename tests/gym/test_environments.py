import copy
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers
from policies import YATZY, Linear, episodes_of

from yatzy_sim import InputError, View, evaluate, moves, solve, tournament
from yatzy_sim.game.rules_file import built_in_names
from yatzy_sim.gym import observe_moves

CHANCE, ONES = 32 + 13, 32


@pytest.mark.parametrize("card", built_in_names())
def test_it_passes_gymnasiums_checker(card):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", r"Action \d+ is illegal")
        check_env(gymnasium.make(YATZY, rules=card))


@pytest.mark.parametrize(
    "card", [pytest.param("scandinavian", marks=pytest.mark.slow), "forced", "yahtzee", "maxi"]
)
def test_a_policy_plays_the_same_games_everywhere(card):
    policy = Linear().choose_actions
    totals = evaluate(Linear(), games=40, seed=5, rules=card).totals.tolist()
    many = episodes_of(gymnasium.make_vec(YATZY, 7, rules=card, strict=True), policy, 5, 40)
    assert many == [(total, total) for total in totals]

    env = gymnasium.make(YATZY, rules=card, strict=True)
    for game in range(4):
        observation, info = env.reset(seed=None if game else 5)
        ended, gained = False, 0
        while not ended:
            assert observation in env.observation_space
            (action,) = policy(observation[None], env.action_masks()[None])
            observation, reward, ended, _, info = env.step(action)
            gained += reward
        assert (info["game"], info["total"], gained) == (game, totals[game], totals[game])


@pytest.mark.parametrize("card", [pytest.param("scandinavian", marks=pytest.mark.slow), "yahtzee"])
def test_the_rewards_add_up_to_minus_the_regret(card):
    envs = gymnasium.make_vec(YATZY, 9, rules=card, reward="regret")
    _, rewards = zip(*episodes_of(envs, Linear().choose_actions, 2, 30), strict=True)
    run = tournament([Linear()], games=30, seed=2, rules=card, luck_adjust=True)
    assert np.negative(rewards) == pytest.approx(run.games()["regret"].to_numpy(), abs=1e-3)


def test_the_step_after_the_last_begins_the_next_game():
    envs, alone = gymnasium.make_vec(YATZY, 2), gymnasium.make(YATZY)
    assert envs.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.NEXT_STEP
    envs.reset(seed=1)
    envs.step([ONES, 0])
    for box in range(1, 15):
        _, _, ended, _, info = envs.step([32 + box, 32 + box - 1])
    assert ended.tolist() == [True, False] and info["game"].tolist() == [0, 1]
    assert info["action_mask"][0].tolist() == [1] + [0] * 46

    observations, rewards, ended, _, info = envs.step([31, 32 + 14])
    assert ended.tolist() == [False, True] and info["game"].tolist() == [2, 1]
    assert rewards[0] == 0 and not info["illegal"].any()
    alone.reset(seed=1), alone.reset()
    assert np.array_equal(observations[0], alone.reset()[0])
    assert envs.reset()[1]["game"].tolist() == [3, 4]


def test_gymnasiums_wrappers_work():
    envs = wrappers.RecordEpisodeStatistics(gymnasium.make_vec(YATZY, 5))
    envs = wrappers.DictInfoToList(wrappers.NormalizeObservation(envs))
    envs.action_space.seed(0)
    _, infos = envs.reset(seed=0)
    finished = []
    for _ in range(100):
        actions = envs.action_space.sample(tuple(info["action_mask"] for info in infos))
        observations, _, _, _, infos = envs.step(actions)
        finished += [info for info in infos if "episode" in info]
    assert len(finished) >= 10 and observations.min() < 0
    assert all(info["episode"]["r"] == info["total"] for info in finished)


def test_an_observation_is_laid_out_as_documented():
    env = gymnasium.make(YATZY, rules="yahtzee")
    rows = moves("optimal", games=300, rules="yahtzee")
    live = rows[(rows["card_yatzy"] == 50) & (rows["die_1"] == rows["die_5"])].head(1)
    (observation,), (mask,) = observe_moves(live, "yahtzee")
    row, rules = live.iloc[0], env.rules
    card = {box: row[f"card_{box}"] for box in rules.boxes if row[f"card_{box}"] >= 0}
    view = View.of([row["die_1"]] * 5, card=card, rolls_left=row["rolls_left"], rules=rules)
    face = [float(face == row["die_1"]) for face in range(1, 7)]
    most = dict(zip(rules.boxes, rules.points.max(axis=0), strict=True))
    assert observation.tolist() == pytest.approx(
        face * 6
        + [view.options.get(box, 0) / most[box] for box in rules.boxes]
        + [int(box in view.open) for box in rules.boxes]
        + [view.rolls_left / 2, view.bonus_needed / 63, 1]
    )
    assert mask[32:].tolist() == [box in view.options for box in rules.boxes]


def test_the_rows_of_moves_are_observed_as_the_environment_shows_them():
    rows = moves("optimal", games=1, seed=3, explore=0.2)
    env = gymnasium.make(YATZY, strict=True)
    observation, info = env.reset(seed=3)
    for row, seen, mask in zip(rows.itertuples(), *observe_moves(rows, None), strict=True):
        assert np.array_equal(seen, observation) and np.array_equal(mask, info["action_mask"])
        observation, reward, ended, _, info = env.step(row.action)
        assert reward == row.points
    assert ended and observe_moves(rows[:0], None)[0].shape == (0, 69)
    for other, complaint in (("maxi", "have the column die_6"), ("yacht", "no column card_one")):
        with pytest.raises(InputError, match=complaint):
            observe_moves(rows, other)


@pytest.mark.parametrize(
    ("actions", "reason"),
    [([31], "keep every die"), ([0, 0, 0], "no roll is left"), ([ONES, ONES], "ones, which is")],
)
def test_an_illegal_action_ends_the_episode_or_raises(actions, reason):
    lenient, strict = gymnasium.make(YATZY), gymnasium.make(YATZY, strict=True)
    with pytest.warns(UserWarning, match=reason) as said:
        for _ in range(2):
            lenient.reset(seed=0)
            _, reward, ended, _, info = [lenient.step(action) for action in actions][-1]
            assert (reward, ended, info["illegal"]) == (0, True, True)
    assert len(said) == 1 and said[0].filename == __file__
    with pytest.raises(ResetNeeded, match="has ended"):
        lenient.step(CHANCE)

    strict.reset(seed=0)
    with pytest.raises(InputError, match=reason):
        for action in actions:
            strict.step(action)
    assert strict.step(CHANCE)[1] >= 5


@pytest.mark.filterwarnings("ignore:Action 31")
def test_giving_up_loses_the_rest_of_the_game():
    envs = gymnasium.make_vec(YATZY, 2, reward="regret")
    observations, _ = envs.reset(seed=0)
    dice = observations[0, :30].reshape(5, 6).argmax(axis=1) + 1
    _, rewards, ended, _, info = envs.step([31, 0])
    assert -rewards[0] == pytest.approx(max(solve().move_values(View.of(dice)).values()))
    assert ended.tolist() == info["illegal"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("count", "action", "complaint"),
    [
        (None, 47, "are 0 to 46, not 47"),
        (None, -1, "not -1"),
        (None, 2**70, "one whole number"),
        (None, 1.0, "one whole number, not 1.0"),
        (None, True, "not True"),
        (None, [3], r"not int64 of shape \(1,\)"),
        (2, 3, r"whole numbers of shape \(2,\), not 3"),
        (2, [[1], [2]], r"not int64 of shape \(2, 1\)"),
        (2, [1, [2, 3]], r"whole numbers of shape \(2,\)"),
        (2, [0, 47], "not 47"),
    ],
)
def test_bad_steps_are_refused(count, action, complaint):
    env = gymnasium.make_vec(YATZY, count) if count else gymnasium.make(YATZY)
    for call in (lambda: env.step(action), env.action_masks):
        with pytest.raises(ResetNeeded, match=r"call reset\(\) first"):
            call()
    env.reset()
    with pytest.raises(InputError, match=complaint):
        env.step(action)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: gymnasium.make(YATZY, reward="regrets"), "Did you mean 'regret'"),
        (lambda: gymnasium.make(YATZY, rules="maxi", reward="regret"), "solve --rules maxi"),
        (lambda: gymnasium.make(YATZY).reset(seed=-1), "The seed must be"),
        (lambda: gymnasium.make(YATZY).reset(options={"game": 3}), "option of reset"),
        (lambda: gymnasium.make_vec(YATZY, 0), "num_envs must be"),
    ],
)
def test_bad_arguments_are_refused(call, complaint):
    with pytest.raises(InputError, match=complaint):
        call()


def test_returned_arrays_can_be_changed_and_an_environment_can_be_copied():
    envs = gymnasium.make_vec(YATZY, 3, strict=True)
    envs.reset(seed=0)
    *arrays, info = envs.step([0, 0, ONES])
    twin = copy.deepcopy(envs)
    for array in (*arrays, *info.values(), envs.action_masks()):
        array[:] = array == 0
    assert gymnasium.utils.env_checker.data_equivalence(
        envs.step([CHANCE] * 3), twin.step([CHANCE] * 3)
    )


def test_rendering_with_no_mode_warns():
    (env := gymnasium.make(YATZY).unwrapped).reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_rendering(capsys):
    env = gymnasium.make(YATZY, render_mode="ansi", rules="yacht")
    env.reset(seed=0)
    assert "Round 1 of 12" in env.render() and "\x1b" not in env.render()
    total = sum(env.step(32 + box)[1] for box in range(12))
    assert env.render().split()[-2:] == ["total", f"{total:.0f}"]
    gymnasium.make_vec(YATZY, 2, render_mode="human").reset()
    assert capsys.readouterr().out.count("2 rolls left") == 2


def test_a_missing_extra_gets_one_line():
    code = "import sys; sys.modules['gymnasium'] = None; import yatzy_sim.gym"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "yatzy-sim[gym]" in said.splitlines()[-1] and "During handling" not in said


@pytest.mark.parametrize("many", [False, True])
def test_a_copy_with_a_new_generator_rolls_new_dice(many):
    env = gymnasium.make_vec(YATZY, 2) if many else gymnasium.make(YATZY)
    env.reset(seed=0)

    def after(move, seed):
        other = copy.deepcopy(env)
        if seed is not None:
            other.unwrapped.np_random = np.random.default_rng(seed)
        return move(other)[0].tobytes()

    for move in (lambda env: env.step([0, 0] if many else 0), lambda env: env.reset()):
        assert len({after(move, seed) for seed in range(20)}) > 10
        assert after(move, 1) == after(move, 1)
        assert after(move, None) == move(env)[0].tobytes()


def test_unsupported_features_point_to_the_sync_vector_environment():
    same_step = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    resets = [{"seed": [3, 9]}, {"options": {"reset_mask": np.array([True, False])}}]
    with pytest.raises(InputError, match='vectorization_mode="sync"'):
        gymnasium.make_vec(YATZY, 2, **same_step)
    sync = gymnasium.make_vec(YATZY, 2, vectorization_mode="sync", vector_kwargs=same_step)
    for arguments in resets:
        with pytest.raises(InputError, match='vectorization_mode="sync"'):
            gymnasium.make_vec(YATZY, 2).reset(**arguments)
        assert sync.reset(**arguments)[0].shape == (2, 69)
