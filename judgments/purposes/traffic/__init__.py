"""What a purpose has decided: running totals, charts, single records and timelines."""
