"""What the server tells its operator: the request log, the metrics and the event log."""
