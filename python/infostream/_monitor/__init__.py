"""The sensor monitor, and what it reports."""
