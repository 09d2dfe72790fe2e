R"""(Lays the legs of a fragment out as Spark DataFrames.

The first and last lines make this file a C++ string too, which is how it gets into the module.
"""

import collections
import dataclasses
import functools
import importlib
import json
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


def make_task(
    home: tuple[str, str], leg: Any, gives: str, schemas: Any, options: dict[str, Any]
) -> Task:
    """What Spark sends to its workers. It names the module, and refers to nothing in it.

    It `gives` "rows", "rejects", or how a run for "counts" or for a "good" row has ended.
    """

    def task(batches: Iterable[Any]) -> Iterator[Any]:
        import itertools

        import pyarrow as pa
        from pyspark import TaskContext

        given, wanted = schemas
        context: Any = TaskContext.get()
        module = importlib.import_module(home[0])
        rest = iter(batches)
        first = list(itertools.islice(rest, 1))
        # Spark's settings may change the Arrow types of its batches.
        table = pa.RecordBatchReader.from_batches(
            first[0].schema if first else given, itertools.chain(first, rest)
        )
        goal = "counts" if gives == "rejects" else gives
        run = getattr(module, home[1])._leg(
            leg, goal, context.partitionId(), table, threads=context.cpus(), **options
        )
        if gives in ("counts", "good"):
            problem = None
            try:
                run.to_arrow()
            except module.Error as error:
                if error.cause != "data":
                    raise
                problem = str(error)
            counts = run._native.state()[0]
            yield pa.record_batch([[json.dumps([counts, problem])]], wanted)
            return
        if gives == "rejects":
            run.to_arrow()
        for batch in pa.RecordBatchReader.from_stream(run.rejects if gives == "rejects" else run):
            yield batch.cast(wanted)

    return task


def add_counts(first: Any, second: Any) -> list[Any]:
    """Of one stage: its name, its rows in, out and bad, and its rules."""
    rules: collections.Counter[Any] = collections.Counter()
    for *rule, count in [*first[4], *second[4]]:
        rules[tuple(rule)] += count
    rows = [a + b for a, b in zip(first[1:4], second[1:4])]
    return [first[0], *rows, [(*rule, count) for rule, count in rules.items()]]


@dataclasses.dataclass
class Leg:
    frame: Any  # its input
    terms: tuple[int, list[bytes], list[Any]]  # its number, `across` keys and right sides
    side_counts: list[Any]
    of_no_rows: Any = None  # the table that it gives for no input


class Result:
    """`rows` and, under bad_rows="divert", `rejects`: two DataFrames; and their `summary`.

    Rejects and counts come from tasks of their own, and are no side effect, so a retry cannot repeat them.
    """

    def __init__(self, support: Any, fragment: Any, frame: Any, options: Any) -> None:
        self._support = support
        self._fragment = fragment
        self._options = options
        self._spark = frame.sparkSession
        self._persisted: list[Any] = []
        self._legs: list[Leg] = []
        self._rejects: list[Any] = []
        self._reject_schema = spark_schema_of(support.Table(support.no_rejects).to_arrow())
        plans = fragment._stages.legs()
        self._ship(self._spark.sparkContext)
        # Spark cannot see which columns a task needs, and would read them all.
        if names := support.only_declared(frame.columns, fragment._declared):
            frame = frame.select(["`" + name.replace("`", "``") + "`" for name in names])
        try:
            for shuffle, too_many_keys, may_reject, _, sides in plans:
                leg = self._add_leg(frame, shuffle, too_many_keys, sides)
                if options.bad_rows == "divert" and may_reject:
                    self._rejects.append(self._map(leg, "rejects", self._reject_schema))
                frame = self._map(leg, "rows", spark_schema_of(leg.of_no_rows))
            has_found_columns = len(self._legs) > 1 and self._legs[1].terms[1]
            drops_bad_rows = options.bad_rows != "stop" or plans[0][3]
            if drops_bad_rows and not (has_found_columns or frame.isStreaming):
                self._require_a_good_row(self._legs[0])
        except BaseException:
            self.unpersist()
            raise
        self.rows = frame
        self.rejects = (
            functools.reduce(lambda a, b: a.union(b), self._rejects) if self._rejects else None
        )

    @functools.cached_property
    def summary(self) -> Any:
        """The counts that one process gives. Asking for them runs the stages once more."""
        stages: list[Any] = []
        read = warnings = skipped = 0
        for number, leg in enumerate(self._legs):
            tasks = self._outcomes(leg, "counts")
            if not tasks:
                (run := self._here(leg, "counts")).to_arrow()
                tasks = [run._native.state()[0]]
            sides = iter(leg.side_counts)
            for at, parts in enumerate(zip(*(counts[5] for counts in tasks))):
                stage = list(functools.reduce(add_counts, parts))
                if at == 0 and number == 0:
                    stages.append(["extract table", *stage[1:]])
                    read += stage[1]
                elif stage[0] == "extract right side":
                    stages += next(sides)[5][:-1]
                elif stage[0].startswith("right side of "):
                    stages.append(parts[0])
                elif at == 1 and number > 0 and stages[-1][0] == stage[0]:
                    # A pivot has checked its keys before the shuffle.
                    stages[-1] = [*stages[-1][:2], stage[2], *stages[-1][3:]]
                elif at == 1 and number > 0:
                    stages.append([stage[0], stages[-1][2], *stage[2:]])
                elif at > 0:
                    stages.append(stage)
            read += sum(counts[0] for counts in leg.side_counts)
            warnings += sum(counts[3] for counts in tasks + leg.side_counts)
            skipped += sum(counts[4] for counts in leg.side_counts)
        bad = sum(stage[3] for stage in stages)
        return self._support.Summary((read, stages[-1][2], bad, warnings, skipped, stages))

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

    def _add_leg(self, frame: Any, shuffle: str, too_many_keys: int, sides: list[Any]) -> Leg:
        if shuffle == "to_one" and len(group := self._legs[-1].of_no_rows) > 0:
            # Without keys there is a group even if Spark has no partition to run a task on.
            frame = frame.union(self._spark.createDataFrame(group))
        if shuffle == "by_range" or too_many_keys:
            # Finding the columns and the ranges would otherwise each read the input again.
            frame = frame.persist()
            self._persisted.append(frame)
        across = []
        if too_many_keys:
            keys = frame.select("across").distinct().limit(too_many_keys)
            across = [bytes(row[0]) for row in keys.collect()]
        leg = Leg(SHUFFLES[shuffle](frame), (len(self._legs), across, []), [])
        for read in sides:
            rows, ended = read(self._options)
            rejects = self._support.Outcome(ended, self._options).rejects
            if rejects:
                table = rejects.to_arrow().cast(arrow_schema_of(self._reject_schema))
                self._rejects.append(self._spark.createDataFrame(table, self._reject_schema))
            leg.terms[2].append(self._support.Table(rows).to_arrow())
            leg.side_counts.append(ended[0])
        # A run on no rows here on the driver checks the leg's input and shows its output.
        leg.of_no_rows = self._here(leg, "rows").to_arrow()
        self._legs.append(leg)
        return leg

    def _require_a_good_row(self, leg: Leg) -> None:
        """The first rows nearly always have one. If not, one task reads on until it finds one."""
        try:
            self._here(leg, "good", leg.frame.limit(1000).toArrow()).to_arrow()
        except self._support.Error:
            self._outcomes(dataclasses.replace(leg, frame=leg.frame.coalesce(1)), "good")

    def _settings(self, gives: str) -> dict[str, Any]:
        policy = self._options.bad_rows
        if policy == "divert" and gives != "rejects":
            policy = "discard"
        return {"bad_rows": policy, "memory_limit": self._options.memory_limit}

    def _here(self, leg: Leg, goal: str, table: Any = None) -> Any:
        if table is None:
            table = arrow_schema_of(leg.frame.schema).empty_table()
        return self._fragment._leg(leg.terms, goal, 0, table, **self._settings(goal))

    def _map(self, leg: Leg, gives: str, schema: Any) -> Any:
        home = self._fragment._module.__name__.rpartition(".")[2], self._fragment.__name__
        schemas = arrow_schema_of(leg.frame.schema), arrow_schema_of(schema)
        task = make_task(home, leg.terms, gives, schemas, self._settings(gives))
        return leg.frame.mapInArrow(task, schema)

    def _outcomes(self, leg: Leg, goal: str) -> list[Any]:
        """The counts of each partition."""
        from pyspark.sql.types import StructType

        found = self._map(leg, goal, StructType().add("outcome", "string")).collect()
        outcomes = [json.loads(row[0]) for row in found]
        for _, problem in outcomes:
            if problem:
                raise self._support.Error(problem, "data")
        return [counts for counts, _ in outcomes]


# )"""
