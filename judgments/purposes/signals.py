from django.dispatch import Signal

# Sent with a `purpose` and the primary keys of its `records`, for the apps that keep copies of inputs.
inputs_erased = Signal()
# What stands where text has been erased.
ERASED = "(erased)"
