"""Users' rows, from any container to the columns that the core reads."""
