"""The review server: the HTML report over the store, with labelling."""
