"""A suite folder as the user wrote it: settings, prompt versions, cases and their split."""
