"""Gives printed schemas to the real tools, and says which columns they found; ! marks NOT NULL."""

import csv
import json
import runpy
import sqlite3
import tempfile

import django
from database_servers import postgres
from django.conf import settings
from jsonschema import Draft202012Validator
from python_peer import serve


def listed(columns):
    return "; ".join(f"{name} {kind}{'!' if required else ''}" for name, kind, required in columns)


class Tools:
    def faults(self, schema, row, changes):
        schema = json.loads(schema)
        Draft202012Validator.check_schema(schema)
        found = Draft202012Validator(schema).iter_errors(json.loads(row) | json.loads(changes))
        return " ".join(sorted(fault.validator for fault in found))

    def postgres(self, statement):
        with postgres() as server:
            server.query(statement)
            found = server.query(
                "SELECT attname, format_type(atttypid, atttypmod), nullif(attnotnull, false) "
                """FROM pg_attribute WHERE attrelid = '"odd table"'::regclass AND attnum > 0 """
                "ORDER BY attnum"
            )
        return listed(csv.reader(found.splitlines()))

    def sqlite(self, statement):
        base = sqlite3.connect(":memory:")
        base.execute(statement)
        return listed(column[1:4] for column in base.execute("PRAGMA table_info('odd table')"))

    def django(self, source):
        settings.configure(
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
            INSTALLED_APPS=["json"],  # any package can hold the model
        )
        django.setup()
        with tempfile.NamedTemporaryFile("w", suffix=".py", encoding="utf-8") as module:
            print("from django.db import models", source, sep="\n", file=module, flush=True)
            model = runpy.run_path(module.name, run_name="json.models")["OddTable"]
        assert not model.check(databases=["default"]), model.check()
        assert model._meta.db_table == "odd table"
        fields = model._meta.fields
        return listed((each.column, type(each).__name__, not each.null) for each in fields)


serve(Tools())
