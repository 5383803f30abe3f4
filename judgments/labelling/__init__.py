"""The one screen on which people label, whatever the items come from."""
