"""Results that were recorded elsewhere, brought in as runs."""
