R"""(The classes of a module made with Penstock.

The first and last lines make this file a C++ string too, which is how it gets into the module.
"""

import dataclasses
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any

# Set by the C++ side.
spark: Any = None  # spark.py
no_rejects: Any = None  # an empty table with the columns of rejects
text_of_summary: Any = None


class Error(Exception):
    """A failed run. `cause` is "usage", "data", "outside", "undelivered" or "interrupted"."""

    def __init__(self, message: str, cause: str = "usage") -> None:
        super().__init__(message)
        self.cause = cause
        self.summary: Summary | None = None
        self.rejects: Table | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.cause)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords that every call takes."""

    bad_rows: str = "stop"
    max_bad_rows: int | None = None
    max_bad_share: float | None = None
    memory_limit: int = 0
    threads: int = 0

    def __post_init__(self) -> None:
        if self.bad_rows not in ("stop", "divert", "discard"):
            raise Error(f'bad_rows is "stop", "divert" or "discard", not {self.bad_rows!r}')
        if self.bad_rows == "stop" and (self.max_bad_rows, self.max_bad_share) != (None, None):
            raise Error('a budget of bad rows needs bad_rows="divert" or "discard"')
        for name in ("max_bad_rows", "memory_limit", "threads"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and 0 <= value < 2**63):
                raise Error(f"{name} is a whole number from 0, not {value!r}")
        if not isinstance(self.max_bad_share, int | float | None):
            raise Error(f"max_bad_share is a number from 0 to 1, not {self.max_bad_share!r}")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        for name in given.keys() - cls.__annotations__.keys():
            raise TypeError(f"there is no option {name!r}, only {', '.join(cls.__annotations__)}")
        return cls(**given)


@dataclasses.dataclass(frozen=True)
class Rule:
    """How often one rule failed on one column."""

    rule: str
    column: str
    is_warning: bool
    count: int


@dataclasses.dataclass(frozen=True)
class Stage:
    """The rows of one stage."""

    name: str
    rows_in: int
    rows_out: int
    bad: int
    rules: list[Rule]


class Summary:
    """What a run did. It prints as a table."""

    def __init__(self, counts: tuple[Any, ...]) -> None:
        self.read, self.written, self.bad, self.warnings, self.skipped, stages = counts
        self.stages = [
            Stage(name, rows_in, rows_out, bad, [Rule(*each) for each in rules])
            for name, rows_in, rows_out, bad, rules in stages
        ]

    def __repr__(self) -> str:
        return str(text_of_summary(self))


class Rows:
    """Rows that pandas, Polars, DuckDB and pyarrow can read."""

    def __init__(self, native: Any) -> None:
        self._native = native

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.capsule()

    def _read(self, read: "Callable[[Rows], Any]") -> Any:
        return read(self)

    def to_arrow(self) -> Any:
        return self._read(importlib.import_module("pyarrow").table)

    def to_pandas(self) -> Any:
        """Integers stay exact also in a column that has nulls."""
        return self.to_arrow().to_pandas(integer_object_nulls=True)

    def to_polars(self) -> Any:
        return self._read(importlib.import_module("polars").DataFrame)


class Table(Rows):
    """Rows in memory, with the `summary` and any `rejects` of the run that made them."""

    def __init__(self, native: Any, outcome: "Outcome | None" = None) -> None:
        super().__init__(native)
        self.summary = outcome.summary if outcome else None
        self.rejects = outcome.rejects if outcome else None

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<table of {len(self)} rows>"


class Outcome:
    """A run that has succeeded: its `summary`, any `rejects`, and a job's `tables` by label."""

    def __init__(self, ended: tuple[Any, ...], options: Options) -> None:
        counts, rejects, problem = ended
        self.summary = Summary(counts)
        self.rejects: Table | None = Table(rejects) if options.bad_rows == "divert" else None
        self.tables: dict[str, Table] = {}
        if problem:
            error = Error(*problem)
            error.summary, error.rejects = self.summary, self.rejects
            raise error

    def __repr__(self) -> str:
        return repr(self.summary)


class Stream(Rows):
    """Rows that are made as they are read, once."""

    def __init__(self, native: Any, options: Options) -> None:
        super().__init__(native)
        self._options = options

    def _read(self, read: Callable[[Rows], Any]) -> Any:
        try:
            return read(self)
        except Exception:
            # The consumer has only the message, which it wraps in an exception of its own.
            if problem := self._native.state()[2]:
                raise Error(*problem) from None
            raise

    @property
    def summary(self) -> Summary:
        """The counts so far."""
        return Summary(self._native.state()[0])

    @property
    def rejects(self) -> Table | None:
        """Under bad_rows="divert", once the stream has ended."""
        if self._options.bad_rows != "divert":
            return None
        rejects = self._native.state()[1]
        if rejects is None:
            raise Error("the rejects are known once the stream has been read to its end")
        return Table(rejects)


def only_declared(names: list[Any], declared: list[str]) -> list[str] | None:
    """The columns that a run will read, if their names leave no doubt."""
    given = [str(name).casefold() for name in names]
    is_sure = all(name in names and given.count(name.casefold()) == 1 for name in declared)
    return declared if declared and is_sure else None


def from_pandas(frame: Any, declared: list[str]) -> Any:
    """pandas itself would convert every column, keep the row numbers that a filter leaves behind,
    and drop a named index whose values are evenly spaced."""
    columns = only_declared(list(frame.columns), declared)
    is_numbered = frame.index.name is None and frame.index.dtype.kind == "i"
    return importlib.import_module("pyarrow").Table.from_pandas(
        frame, columns=columns, preserve_index=not (columns or is_numbered)
    )


def capsule_of(table: Any, declared: Iterable[str] = ()) -> object:
    if "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame):
        table = from_pandas(table, list(declared))
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(
            "a table is needed, such as one of pandas, Polars, DuckDB or pyarrow, "
            f"but {type(table).__name__} has no __arrow_c_stream__"
        )
    return table.__arrow_c_stream__()


class Fragment:
    def __init__(self, stages: Any, module: ModuleType, name: str, about: str, plan: str) -> None:
        self._stages = stages
        self._declared = stages.columns()
        self._module = module
        self.__name__ = name
        self.__doc__ = f"{about}\n\n{plan}".strip()
        self.plan = plan

    def __repr__(self) -> str:
        return f"<fragment {self._module.__name__}.{self.__name__}>"

    def __call__(self, table: object, /, **options: Any) -> Table:
        """Runs the stages on a table, to the end."""
        chosen = Options.of(options)
        rows, ended = self._stages.run(capsule_of(table, self._declared), chosen)
        return Table(rows, Outcome(ended, chosen))

    def stream(self, table: object, /, **options: Any) -> Stream:
        """Runs the stages as their rows are read."""
        chosen = Options.of(options)
        return Stream(self._stages.stream(capsule_of(table, self._declared), chosen), chosen)

    def on_spark(self, frame: Any, *, bad_rows: str = "stop", memory_limit: int = 256 << 20) -> Any:
        """Runs the stages on a Spark DataFrame. The result has `rows`, `rejects` and `summary`."""
        options = Options(bad_rows=bad_rows, memory_limit=memory_limit)
        return spark.Result(sys.modules[__name__], self, frame, options)

    def _leg(self, leg: Any, goal: str, partition: int, table: object, **options: Any) -> Stream:
        number, across, sides = leg
        chosen = Options.of(options)
        given = [capsule_of(each) for each in sides]
        run = self._stages.run_leg(
            number, across, given, goal, partition, capsule_of(table), chosen
        )
        return Stream(run, chosen)


def location(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


class Job:
    def __init__(self, run: Any, name: str, about: str, description: str) -> None:
        self._run = run
        self.__name__ = name
        self.__doc__ = about
        self.description = importlib.import_module("json").loads(description)

    def __repr__(self) -> str:
        return f"<job {self.__name__}>"

    def _source(self, label: str, given: Any) -> Any:
        if isinstance(given, str | os.PathLike):
            return os.fspath(given)
        schema = self.description["inputs"].get(label, {}).get("schema", {})
        return capsule_of(given, schema.get("properties", ()))

    def __call__(
        self,
        *,
        inputs: Mapping[str, object] | None = None,
        outputs: Mapping[str, object] | None = None,
        params: Mapping[str, object] | None = None,
        **options: Any,
    ) -> Outcome:
        """Runs the job. An output that is given no location is returned among the `tables`."""
        chosen = Options.of(options)
        tables, ended = self._run(
            {label: self._source(label, each) for label, each in (inputs or {}).items()},
            {label: location(each) for label, each in (outputs or {}).items()},
            {name: str(value) for name, value in (params or {}).items() if value is not None},
            chosen,
        )
        outcome = Outcome(ended, chosen)
        outcome.tables = {label: Table(rows, outcome) for label, rows in tables.items()}
        return outcome


class Adapters:
    def __init__(self, read: Any, write: Any) -> None:
        self._read = read
        self._write = write

    def read(self, where: "str | os.PathLike[str]", /, **options: Any) -> Table:
        """Reads a table from a location, such as "shop.db#table=sales"."""
        chosen = Options.of(options)
        rows, ended = self._read(os.fspath(where), chosen)
        return Table(rows, Outcome(ended, chosen))

    def write(
        self, table: object, where: "str | os.PathLike[str]", /, *, mode: str = "", **options: Any
    ) -> Outcome:
        """Writes all of a table to a location, or nothing. `mode` is for one that exists."""
        chosen = Options.of(options)
        return Outcome(self._write(capsule_of(table), os.fspath(where), mode, chosen), chosen)


def publish(module: ModuleType) -> None:
    for each in (Error, Outcome, Stream, Summary, Table):
        if each.__module__ == __name__:
            each.__module__ = module.__name__
        setattr(module, each.__name__, each)


# )"""
