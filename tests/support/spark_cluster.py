"""A Spark cluster of two executors, each a process with one core, that listens only on 127.0.0.1."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession


@contextlib.contextmanager
def local_cluster(settings):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Workers keep their files in Spark's home, so it gets one that can be thrown away.
        home = Path(folder)
        for part in ("bin", "jars", "python"):
            (home / part).symlink_to(Path(pyspark.__file__).parent / part)
        os.environ.update(
            JAVA_HOME=f"{sys.prefix}/lib/jvm",
            PYSPARK_PYTHON=sys.executable,
            SPARK_HOME=folder,
            SPARK_LOCAL_DIRS=folder,
            SPARK_LOCAL_HOSTNAME="127.0.0.1",
            SPARK_LOCAL_IP="127.0.0.1",
            SPARK_SCALA_VERSION="2.13",
        )
        # Executors must get the module from Spark.
        os.environ.pop("PYTHONPATH", None)
        usual = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.log.level": "FATAL",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        session = SparkSession.builder.config(map=usual | settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()
