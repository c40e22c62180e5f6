"""The functions, which answer once for rows in hand."""
