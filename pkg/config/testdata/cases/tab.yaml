limits:
	max_rows: 1
