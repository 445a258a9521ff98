"""Proxies for `view.open`, `view.options` and `view.bonus_needed` that record what a bot reads.

They do not subclass `tuple` or `int`, because C code could then read them unrecorded. Each knows a
few narrow questions, such as `"chance" in view.open`. Any other use reads the whole field.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from yatzy_sim.players import move_cache_kernels as questions

Asked = dict[int, None]  # questions, in the order in which they were first asked

_MAX_POINTS = questions.QUESTIONS - questions.NEEDS_MORE_THAN


class StandIn:
    """Forwards every operation to the real value, and records that the whole field was read."""

    __slots__ = ("_asked", "_boxes", "_fields", "_real")
    _FIELD: str
    _WHOLE: int

    def __init__(
        self, real: Any, asked: Asked, boxes: Mapping[str, int], fields: dict[str, Any]
    ) -> None:
        """`boxes` maps box names to indexes, and `fields` is the view's `__dict__`."""
        self._real, self._asked, self._boxes, self._fields = real, asked, boxes, fields

    def _read(self) -> Any:
        self._asked[self._WHOLE] = None
        self._fields[self._FIELD] = self._real  # later reads can skip the stand-in
        return self._real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._read(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return operator.getitem, ([self._read()], 0)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._read(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **named: Any) -> Any:
        return _forwarding(getattr(ufunc, method))(*arguments, **named)

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        return _forwarding(function._implementation)(*arguments, **named)


def real(thing: Any) -> Any:
    """Return a stand-in's real value, which counts as reading it. Return anything else as it is."""
    return thing._read() if issubclass(type(thing), StandIn) else thing


class Open(StandIn):
    """`view.open`. Its narrow questions are `box in view.open` and its length."""

    __slots__ = ()
    _FIELD, _WHOLE = "open", questions.FILLED

    def __contains__(self, box: object) -> bool:
        if type(box) is not str:
            return box in self._read()
        if box in self._boxes:
            self._asked[questions.IS_OPEN + self._boxes[box]] = None
        return box in self._real

    def __len__(self) -> int:
        self._asked[questions.TURN] = None
        return len(self._real)


class Options(StandIn):
    """`view.options`. Its narrow question is the entry for one box."""

    __slots__ = ()
    _FIELD, _WHOLE = "options", questions.FILLED

    def __contains__(self, box: object) -> bool:
        return box in self._read_box(box)

    def __getitem__(self, box: object) -> Any:
        return self._read_box(box)[box]

    def get(self, box: object, default: object = None, /) -> Any:
        return self._read_box(box).get(box, default)

    def _read_box(self, box: object) -> Any:
        if type(box) is not str:
            return self._read()
        if box in self._boxes:
            self._asked[questions.OPTION + self._boxes[box]] = None
        return self._real


def _comparison(compare: Callable[[Any, Any], Any], *limits: Callable[[Any], int]) -> Any:
    """Make a comparison method that records, for each limit, whether more than that is needed."""

    def method(self: StandIn, other: Any) -> Any:
        if type(other) not in (int, float) or not abs(other) < _MAX_POINTS:
            return compare(self._read(), real(other))
        for limit in limits:
            if (points := limit(other)) >= 0:
                self._asked[questions.NEEDS_MORE_THAN + points] = None
        return compare(self._real, other)

    return method


def _below(number: float) -> int:
    return math.ceil(number) - 1


class BonusNeeded(StandIn):
    """`view.bonus_needed`. Its narrow question is a comparison with a number."""

    __slots__ = ()
    _FIELD, _WHOLE = "bonus_needed", questions.NEEDED

    __gt__ = _comparison(operator.gt, math.floor)
    __le__ = _comparison(operator.le, math.floor)
    __ge__ = _comparison(operator.ge, _below)
    __lt__ = _comparison(operator.lt, _below)
    __eq__ = _comparison(operator.eq, math.floor, _below)
    __ne__ = _comparison(operator.ne, math.floor, _below)

    def __bool__(self) -> bool:
        return bool(self > 0)


def _forwarding(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: function(
        *map(real, arguments), **{name: real(value) for name, value in named.items()}
    )


def _reading(function: Callable[[Any], Any]) -> Callable[[StandIn], Any]:
    return lambda self: function(self._read())


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[StandIn, Any], Any]:
    return lambda self, other: function(real(other), self._read())


def _forward_the_rest(stand_in: type[StandIn], real_class: type) -> None:
    """Add the real class's other special methods, because Python skips `__getattr__` for those."""
    methods: dict[str, Any] = {}
    for name in "add sub mul truediv floordiv mod pow divmod lshift rshift and or xor".split():  # noqa: SIM905
        function = divmod if name == "divmod" else getattr(operator, f"__{name}__")
        methods[name] = _forwarding(function)
        if hasattr(real_class, f"__{name}__"):
            setattr(stand_in, f"__r{name}__", _reflected(function))
    for function in (
        *(operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt),
        *(operator.getitem, format, round),
    ):
        methods[function.__name__] = _forwarding(function)
    for function in (
        *(operator.neg, operator.pos, operator.invert, operator.index, abs, int, float),
        *(math.floor, math.ceil, math.trunc, hash, repr, str, len, iter, reversed),
    ):
        methods[function.__name__] = _reading(function)
    for name, method in methods.items():
        if hasattr(real_class, f"__{name}__") and vars(stand_in).get(f"__{name}__") is None:
            setattr(stand_in, f"__{name}__", method)


_forward_the_rest(Open, tuple)
_forward_the_rest(Options, MappingProxyType)
_forward_the_rest(BonusNeeded, int)
Sequence.register(Open)  # for `match` statements
Mapping.register(Options)
