penstock_part(python_job penstock::python penstock::job)
