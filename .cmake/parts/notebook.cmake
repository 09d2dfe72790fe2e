penstock_part(notebook)
