"""From raw cells to typed columns, by one set of rules for files, data frames and arrays."""
