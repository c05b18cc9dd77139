description: NOT	active
