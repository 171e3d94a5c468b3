"""Thin Dagster assets, checks, jobs and sensors over the pipeline."""
