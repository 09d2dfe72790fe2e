penstock_part(lines)
