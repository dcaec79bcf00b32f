"""What ./configure does."""
