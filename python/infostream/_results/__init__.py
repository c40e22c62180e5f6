"""What the functions and streams return."""
