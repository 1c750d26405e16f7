"""The files of an audit: the lists, their verdicts and the report."""
