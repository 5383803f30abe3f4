"""Applications that use Evalsite."""
