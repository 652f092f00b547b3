"""Partworths, and the tables that the pages, the command and the reports all show."""
