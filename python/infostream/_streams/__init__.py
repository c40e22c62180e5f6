"""The streams, which answer for rows that keep arriving."""
