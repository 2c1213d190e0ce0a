"""What each task shows a model of a record, and the options of a task and of its search."""
