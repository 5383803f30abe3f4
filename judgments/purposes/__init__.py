"""Decision points in production: their records, reviews, gate and mode."""
