"""A refund assistant whose tool calls are guarded. Run it with `python -m examples.refund_assistant`."""
