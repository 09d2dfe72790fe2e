find_package(Parquet CONFIG QUIET)
penstock_part(parquet Parquet::parquet_shared)
