"""Messages to the addresses in EVALSITE_ALERT_URLS. `telling.tell` raises one, and a worker sends it."""
