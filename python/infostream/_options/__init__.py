"""Options, from what users pass to what the core reads."""
