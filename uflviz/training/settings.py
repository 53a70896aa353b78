"""A setting is declared once. Sliders, flags, validation, saved runs and the docs come from it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar, cast

from uflviz.data.dataset import Dataset
from uflviz.errors import InputError
from uflviz.training.kinds import Kind

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(Generic[T]):
    name: str  # the flag, without its dashes
    kind: Kind[T]
    default: T
    help: str  # what it does to the filters
    symbol: str = ""
    live: bool = False  # acts on the running model; the others need a restart
    when: tuple[tuple[str, tuple[object, ...]], ...] = ()  # other settings' values that it needs
    usual: Callable[[Mapping[str, Any]], T] | None = None  # a default that follows earlier settings
    label: str = ""  # its name in the window, by its meaning and without the symbol
    for_data: "Callable[[Dataset, Settings], T] | None" = None  # a default that follows the data

    @property
    def title(self) -> str:
        """Its name on screen, such as "Sparsity weight β"."""
        words = self.label or self.name.replace("-", " ").capitalize()
        return f"{words} {self.symbol}".strip()

    def at(self, default: T) -> "Setting[T]":
        """Return the same setting with another default, which does not follow the data."""
        return replace(self, default=default, for_data=None)

    def only_when(self, other: "Setting[Any]", *values: object) -> "Setting[T]":
        """Return the same setting, in use only while `other` has one of these values."""
        return replace(self, when=(*self.when, (other.name, values)))

    def parse(self, value: object) -> T:
        try:
            return self.kind.parse(value)
        except (ValueError, TypeError, OverflowError):
            is_array = bool(getattr(value, "ndim", 0))
            given = "an array. Give arrays as data=x or data=(x, y)" if is_array else value
            raise InputError(f"{self.name} must be {self.kind.allowed}, not {given}.") from None


def flag_name(keyword: str) -> str:
    """Return a setting's name, given that or its Python keyword."""
    return keyword.removesuffix("_").replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """A valid value for each setting. Read one as `settings[BETA]` or `settings["beta"]`."""

    declared: Mapping[str, Setting[Any]] = field(repr=False)
    values: Mapping[str, Any]
    named: frozenset[str] = field(default=frozenset(), compare=False)  # those given a value

    @classmethod
    def defaults(cls, settings: Iterable[Setting[Any]]) -> "Settings":
        """Return the defaults. A later declaration of a name replaces the earlier one."""
        declared = {setting.name: setting for setting in settings}
        return cls(declared, {name: setting.default for name, setting in declared.items()})

    def __getitem__(self, setting: Setting[T] | str) -> T:
        return cast(
            T, self.values[flag_name(setting) if isinstance(setting, str) else setting.name]
        )

    def changed(self, changes: Mapping[str, object]) -> "Settings":
        """Return a copy with new values, named as flags or as Python keywords (`lambda_`)."""
        values, named = dict(self.values), set()
        for keyword, value in changes.items():
            name = flag_name(keyword)
            if name not in self.declared:
                known = ", ".join(self.declared)
                raise InputError(f"There is no setting {name} here. The settings are: {known}.")
            values[name] = self.declared[name].parse(value)
            named.add(name)
        for name, setting in self.declared.items():
            if setting.usual and name not in named:
                before, after = setting.usual(self.values), setting.usual(values)
                if before != after and values[name] in (before, setting.default):
                    values[name] = after
        return replace(self, values=values, named=self.named | named)

    def suited_to(self, data: Dataset) -> "Settings":
        """Return these with the defaults that follow the data. A value that was named stays."""
        suited = {
            name: setting.for_data(data, self)
            for name, setting in self.declared.items()
            if setting.for_data and name not in self.named
        }
        return replace(self, values={**self.values, **suited})

    def usual_for(self, data: Dataset | None) -> "Settings":
        """Return these with each live setting at its default, which may follow the data."""
        fixed = {name: x for name, x in self.values.items() if not self.declared[name].live}
        usual = Settings.defaults(self.declared.values()).changed(fixed)
        return usual.suited_to(data) if data else usual

    def changes_from(self, other: "Settings") -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if value != other.values[name]}

    def short_name(self, name: str) -> str:
        """Return a setting's symbol if no other in use has it, and otherwise its name."""
        symbol = self.declared[name].symbol
        shared = any(each.symbol == symbol and each.name != name for each in self.in_use())
        return name if shared or not symbol else symbol

    def in_use(self) -> list[Setting[Any]]:
        """Return the settings that have an effect, given the values of the others."""
        return [
            setting
            for setting in self.declared.values()
            if all(self.values[other] in values for other, values in setting.when)
        ]
