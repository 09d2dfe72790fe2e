penstock_part(arrow)
