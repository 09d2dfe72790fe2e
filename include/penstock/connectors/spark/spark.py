R"""(Lays the legs of a fragment out as Spark DataFrames.

The first and last lines make this file a C++ string too, which is how it gets into the module.
"""

import functools
import importlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

Task = Callable[[Iterable[Any]], Iterator[Any]]

SHUFFLES: dict[str, Callable[[Any], Any]] = {
    "none": lambda rows: rows,
    "by_hash": lambda parcels: parcels.repartition("key"),
    "by_range": lambda parcels: parcels.repartitionByRange("key"),
    "sorted": lambda parcels: parcels.orderBy("key"),
    "to_one": lambda parcels: parcels.repartition(1),
}


def signed(field: Any) -> Any:
    """An Arrow field with wider types in place of the unsigned ones, which Spark lacks."""
    import pyarrow as pa

    kind = field.type
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(signed(kind.value_field)))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct([signed(each) for each in kind]))
    if pa.types.is_unsigned_integer(kind):
        wider = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20)}
        return field.with_type(wider[kind.bit_width])
    return field


def spark_schema_of(table: Any) -> Any:
    import pyarrow as pa
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(pa.schema(map(signed, table.schema)), prefer_timestamp_ntz=True)


def arrow_schema_of(schema: Any) -> Any:
    from pyspark.sql.pandas.types import to_arrow_schema

    return to_arrow_schema(schema)


def only_declared(frame: Any, names: list[str]) -> Any:
    """Spark cannot see which columns a task needs, and would read them all."""
    folded = [name.casefold() for name in frame.columns]
    if names and all(
        name in frame.columns and folded.count(name.casefold()) == 1 for name in names
    ):
        return frame.select(["`" + name.replace("`", "``") + "`" for name in names])
    return frame


def make_task(
    home: tuple[str, str], leg: tuple[int, list[bytes], bool], schemas: Any, options: dict[str, Any]
) -> Task:
    """What Spark sends to its workers. It names the module, and refers to nothing in it."""

    def task(batches: Iterable[Any]) -> Iterator[Any]:
        import itertools

        import pyarrow as pa
        from pyspark import TaskContext

        number, across, for_rejects = leg
        given, wanted = schemas
        context: Any = TaskContext.get()
        fragment = getattr(importlib.import_module(home[0]), home[1])
        rest = iter(batches)
        first = list(itertools.islice(rest, 1))
        # Spark's settings may change the Arrow types of its batches.
        table = pa.RecordBatchReader.from_batches(
            first[0].schema if first else given, itertools.chain(first, rest)
        )
        rows = fragment._leg(
            (number, context.partitionId(), across, for_rejects),
            table,
            threads=context.cpus(),
            **options,
        )
        for batch in pa.RecordBatchReader.from_stream(rows):
            yield batch.cast(wanted)
        if for_rejects:
            for batch in pa.RecordBatchReader.from_stream(rows.rejects):
                yield batch.cast(wanted)

    return task


class Result:
    """`rows` and, under bad_rows="divert", `rejects`: two DataFrames.

    Rejects are the output of tasks of their own, and no side effect, so a retry cannot repeat them.
    """

    def __init__(
        self, fragment: Any, frame: Any, bad_rows: str, memory_limit: int, no_rejects: Any
    ) -> None:
        self._fragment = fragment
        self._memory_limit = memory_limit
        self._persisted: list[Any] = []
        legs = fragment._stages.legs()
        self._ship(frame.sparkSession.sparkContext)
        frame = only_declared(frame, fragment._stages.columns())
        rejects = []
        of_no_rows: Any = None
        try:
            for number, (shuffle, too_many_keys, may_reject) in enumerate(legs):
                if shuffle == "to_one" and len(of_no_rows) > 0:
                    # Without keys there is a group even if Spark has no partition to run a task on.
                    frame = frame.union(frame.sparkSession.createDataFrame(of_no_rows))
                if shuffle == "by_range" or too_many_keys:
                    # Finding the columns and the ranges would otherwise each read the input again.
                    frame = frame.persist()
                    self._persisted.append(frame)
                across = self._distinct_keys(frame, too_many_keys)
                frame = SHUFFLES[shuffle](frame)
                of_no_rows = self._try(frame, number, across)
                if bad_rows == "divert" and may_reject:
                    gives = spark_schema_of(no_rejects.to_arrow())
                    rejects.append(self._map(frame, (number, across, True), gives, "divert"))
                policy = "stop" if bad_rows == "stop" else "discard"
                gives = spark_schema_of(of_no_rows)
                frame = self._map(frame, (number, across, False), gives, policy)
        except BaseException:
            self.unpersist()
            raise
        self.rows = frame
        self.rejects = functools.reduce(lambda a, b: a.union(b), rejects) if rejects else None

    def unpersist(self) -> None:
        """Frees the partial aggregates that a pivot keeps. The DataFrames stay valid."""
        while self._persisted:
            self._persisted.pop().unpersist()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unpersist()

    def _ship(self, context: Any) -> None:
        """Spark puts an added file on the import path of each worker, also of one that starts later."""
        path = self._fragment._module.__file__
        shipped = vars(context).setdefault("_penstock_modules", set())
        if path not in shipped:
            context.addFile(path)
            shipped.add(path)

    @staticmethod
    def _distinct_keys(parcels: Any, limit: int) -> list[bytes]:
        if not limit:
            return []
        return [bytes(row[0]) for row in parcels.select("across").distinct().limit(limit).collect()]

    def _try(self, frame: Any, number: int, across: list[bytes]) -> Any:
        """Runs a leg on no rows here on the driver, which checks its input and shows its output."""
        table = arrow_schema_of(frame.schema).empty_table()
        return self._fragment._leg((number, 0, across, False), table).to_arrow()

    def _map(self, frame: Any, leg: tuple[int, list[bytes], bool], gives: Any, policy: str) -> Any:
        home = self._fragment._module.__name__.rpartition(".")[2], self._fragment.__name__
        schemas = arrow_schema_of(frame.schema), arrow_schema_of(gives)
        options = {"bad_rows": policy, "memory_limit": self._memory_limit}
        return frame.mapInArrow(make_task(home, leg, schemas, options), gives)


# )"""
